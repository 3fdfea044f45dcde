import type { Command } from 'commander';
import { type ClusterOptions, defineClusterCommand } from '../common/define.ts';
import { commaList, idList } from '../common/usage.ts';

export interface LogDirsOptions extends ClusterOptions {
  readonly brokerList?: number[];
  readonly topicList?: string[];
}

export function defineLogDirs(program: Command): void {
  const definition = {
    name: 'log-dirs',
    description: "Show the brokers' log directories and the replicas in each",
    examples: ['--describe', '--broker-list 1,2 --topic-list orders --json'],
  };
  defineClusterCommand(program, definition, () => import('./run.ts'))
    .option('--describe', 'the only action, and the default')
    .option('--broker-list <ids>', 'only these brokers', idList)
    .option('--topic-list <names>', 'only these topics', commaList);
}
