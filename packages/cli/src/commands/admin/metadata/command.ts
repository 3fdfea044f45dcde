import type { Command } from 'commander';
import { type ClusterOptions, defineClusterCommand } from '../common/define.ts';
import { integer, repeated } from '../common/usage.ts';

export interface MetadataOptions extends ClusterOptions {
  readonly broker?: number;
  readonly topic?: string[];
}

export function defineMetadata(program: Command): void {
  const definition = {
    name: 'metadata',
    description: "Show one broker's metadata cache",
    examples: ['--broker 2', '--broker 2 --topic orders --json'],
  };
  defineClusterCommand(program, definition, () => import('./run.ts'))
    .option('--broker <id>', 'whose cache (default: the first bootstrap server that answers)', integer(0))
    .option('--topic <name>', 'only this topic; may be repeated', repeated);
}
