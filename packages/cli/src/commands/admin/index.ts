import type { ConnectionOptions, KafkaClient } from '@odradek/client';
import type { Command } from '@commander-js/extra-typings';
import { acls } from './acls/command.ts';
import { type ClientOptions, STREAMING_TIMEOUT_MS } from './common/define.ts';
import { configs } from './configs/command.ts';
import { consume } from './consume/command.ts';
import { elect } from './elect/command.ts';
import { groups } from './groups/command.ts';
import { logDirs } from './log-dirs/command.ts';
import { metadata } from './metadata/command.ts';
import { produce } from './produce/command.ts';
import { quotas } from './quotas/command.ts';
import { reassign } from './reassign/command.ts';
import { repair } from './repair/command.ts';
import { topics } from './topics/command.ts';
import { transactions } from './transactions/command.ts';
import { users } from './users/command.ts';
import { zk } from './zk/command.ts';

/** They stand in for an application, so unlike `odradek-cli` their ids are struck by faults and shown in the trace. */
const streaming = (clientId: string): ConnectionOptions => ({
  clientId,
  requestTimeoutMs: STREAMING_TIMEOUT_MS,
});

/** A `command.ts` declares flags only. Its `run.ts` is loaded on use, which keeps every command quick to start. */
function bind<Options extends ClientOptions>(
  command: Command<[], Options>,
  load: () => Promise<{ run: (client: KafkaClient, options: Options) => Promise<void> }>,
  defaults: ConnectionOptions = {},
): Command<[], Options> {
  return command.action(async (options) => {
    const [{ withClient }, { run }] = await Promise.all([import('./common/with-client.ts'), load()]);
    await withClient(options, defaults, (client) => run(client, options));
  });
}

/** The commands that work against any cluster. */
export const adminCommands = [
  bind(topics, () => import('./topics/run.ts')),
  bind(configs, () => import('./configs/run.ts')),
  bind(produce, () => import('./produce/run.ts'), streaming('odradek-produce')),
  bind(consume, () => import('./consume/run.ts'), streaming('odradek-consume')),
  bind(groups, () => import('./groups/run.ts')),
  bind(transactions, () => import('./transactions/run.ts')),
  bind(acls, () => import('./acls/run.ts')),
  bind(users, () => import('./users/run.ts')),
  bind(quotas, () => import('./quotas/run.ts')),
  bind(reassign, () => import('./reassign/run.ts')),
  bind(elect, () => import('./elect/run.ts')),
  bind(repair, () => import('./repair/run.ts')),
  bind(logDirs, () => import('./log-dirs/run.ts')),
  bind(metadata, () => import('./metadata/run.ts')),
  zk,
];
