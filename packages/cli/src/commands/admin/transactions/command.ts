import { clientCommand } from '../common/define.ts';
import { commaList, integer, nonNegativeLong, repeated } from '../common/usage.ts';

export const transactions = clientCommand(
  'transactions',
  'List or describe transactions and producers, and find or abort hanging transactions',
  [
    '--list --state Ongoing --duration-filter 60000',
    '--describe --transactional-id billing-1',
    '--describe-producers --topic orders --partition 0',
    '--find-hanging',
    '--abort --topic orders --partition 0 --start-offset 1200',
  ],
)
  .option('--list', 'print the transactional ids, with their states')
  .option('--describe', "print a transactional id's producer and its latest transaction")
  .option('--describe-producers', "print the producers that a topic's partitions remember")
  .option('--find-hanging', 'print the open transactions that no coordinator will end')
  .option('--abort', 'abort a hanging transaction in one partition')
  .option('--transactional-id <id>', 'with --describe; may be repeated', repeated)
  .option(
    '--transactional-id-pattern <regex>',
    'with --list, keep the ids that match this as a whole, in RE2',
  )
  .option('--state <states>', 'with --list, keep these states, such as Ongoing,PrepareCommit', commaList)
  .option(
    '--duration-filter <ms>',
    'with --list, leave out transactions that began more recently',
    nonNegativeLong,
  )
  .option('--topic <name>', 'a topic; --find-hanging looks at all by default')
  .option('--partition <number>', 'one partition of --topic', integer(0))
  .option('--start-offset <offset>', 'with --abort, where the transaction begins', nonNegativeLong);

export type TransactionsOptions = ReturnType<typeof transactions.opts>;
