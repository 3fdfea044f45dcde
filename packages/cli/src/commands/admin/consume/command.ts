import { Option } from '@commander-js/extra-typings';
import { clientCommand } from '../common/define.ts';
import { integer, nonNegativeLong, repeated } from '../common/usage.ts';

export const consume = clientCommand('consume', 'Print records, one to a line', [
  '--topic orders --from-beginning',
  '--topic orders --group billing --property print.key=true',
  '--topic orders --partition 0 --offset 42 --max-messages 1 --json',
  '--topic orders --from-beginning --until-end > orders.txt',
])
  .option('--topic <name>', 'a topic to read; may be repeated', repeated)
  .option('--include <pattern>', 'read the topics that match a regular expression')
  .addOption(
    new Option('--partition <number>', 'read only this one')
      .argParser(integer(0))
      .conflicts(['group', 'include']),
  )
  .addOption(
    new Option('--offset <offset>', 'where to start: earliest, latest, or with --partition a number')
      .argParser((text) => (text === 'earliest' || text === 'latest' ? text : nonNegativeLong(text)))
      .conflicts(['group', 'fromBeginning']),
  )
  .option('--from-beginning', 'start at the oldest record, unless the group has an offset')
  .option('--group <id>', 'share the partitions with this group, and commit what is printed')
  .addOption(
    new Option(
      '--isolation-level <level>',
      'read_committed skips aborted transactions, and waits for open ones',
    )
      .choices(['read_uncommitted', 'read_committed'])
      .default('read_uncommitted'),
  )
  .option('--rack <name>', 'read from replicas in this rack, where the brokers allow it')
  .option('--max-messages <count>', 'exit after this many records', integer(1, Number.MAX_SAFE_INTEGER))
  .option('--timeout-ms <ms>', 'exit when no record has come for this long', integer(1))
  .option('--until-end', 'exit once the records that were there at the start are printed')
  .option(
    '--property <key=value>',
    'print.key, print.value, print.timestamp, print.partition, print.offset, print.headers, key.separator, line.separator, headers.separator, null.literal; may be repeated',
    repeated,
  )
  .option('--formatter-property <key=value>', "Kafka 4's name for --property", repeated);

export type ConsumeOptions = ReturnType<typeof consume.opts>;
