import type { Command } from '@commander-js/extra-typings';
import { defineCommand, nameOption } from '../admin/common/define.ts';
import { integer } from '../admin/common/usage.ts';
import { MAX_PORT } from './arguments.ts';

export type ClusterChoice = { name?: string; port?: number };

/** A command on a cluster that `up`, `run` or the library has started. */
export function localCommand(...definition: Parameters<typeof defineCommand>): Command<[], ClusterChoice> {
  return defineCommand(...definition)
    .addOption(nameOption)
    .option('--port <port>', "or choose it by its first broker's port", integer(1, MAX_PORT));
}
