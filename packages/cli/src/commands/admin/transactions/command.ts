import type { Command } from 'commander';
import { type ClusterOptions, defineClusterCommand } from '../common/define.ts';
import { commaList, integer, nonNegativeLong, repeated } from '../common/usage.ts';

export interface TransactionsOptions extends ClusterOptions {
  readonly list?: true;
  readonly describe?: true;
  readonly describeProducers?: true;
  readonly findHanging?: true;
  readonly abort?: true;
  readonly transactionalId?: string[];
  readonly state?: string[];
  readonly durationFilter?: number;
  readonly topic?: string;
  readonly partition?: number;
  readonly startOffset?: number;
}

export function defineTransactions(program: Command): void {
  const definition = {
    name: 'transactions',
    description: 'List or describe transactions and producers, and find or abort hanging transactions',
    examples: [
      '--list --state Ongoing --duration-filter 60000',
      '--describe --transactional-id billing-1',
      '--describe-producers --topic orders --partition 0',
      '--find-hanging',
      '--abort --topic orders --partition 0 --start-offset 1200',
    ],
  };
  defineClusterCommand(program, definition, () => import('./run.ts'))
    .option('--list', 'print the transactional ids, with their states')
    .option('--describe', "print a transactional id's producer and its latest transaction")
    .option('--describe-producers', "print the producers that a topic's partitions remember")
    .option('--find-hanging', 'print the open transactions that no coordinator will end')
    .option('--abort', 'abort a hanging transaction in one partition')
    .option('--transactional-id <id>', 'with --describe; may be repeated', repeated)
    .option('--state <states>', 'with --list, keep these states, such as Ongoing,PrepareCommit', commaList)
    .option(
      '--duration-filter <ms>',
      'with --list, leave out transactions that began more recently',
      nonNegativeLong,
    )
    .option('--topic <name>', 'a topic; --find-hanging looks at all by default')
    .option('--partition <number>', 'one partition of --topic', integer(0))
    .option('--start-offset <offset>', 'with --abort, where the transaction begins', nonNegativeLong);
}
