import { Option } from '@commander-js/extra-typings';
import { clientCommand } from '../common/define.ts';
import { integer, repeated } from '../common/usage.ts';

export const produce = clientCommand('produce', 'Write each line of standard input as a record', [
  'echo hello | odradek produce --topic orders',
  'echo paid | odradek produce --topic orders --key order-7 --header source=shop',
  'odradek consume --topic orders --from-beginning --until-end --json | odradek produce --topic copy --from-json',
  '--topic orders --partition 0 --file orders.txt --compression-codec lz4',
  '--topic users --property parse.key=true --property key.separator=: --property null.marker=NULL',
])
  .requiredOption('--topic <name>', 'created if it is missing and the brokers allow that')
  .option('--partition <number>', 'write all to this one (default: by key, or else in turn)', integer(0))
  .option('--file <path>', 'read this instead of standard input')
  .option('--key <key>', 'the key of every record')
  .option('--header <key=value>', 'a header of every record; may be repeated', repeated)
  .addOption(
    new Option('--from-json', 'each line is a record as "consume --json" prints it').conflicts([
      'property',
      'readerProperty',
    ]),
  )
  .addOption(
    new Option('--compression-codec <codec>', 'how to compress batches')
      .choices(['none', 'gzip', 'snappy', 'lz4', 'zstd'])
      .default('none'),
  )
  .addOption(
    new Option('--request-required-acks <acks>', 'with 1, a failover can lose or repeat records')
      .choices(['all', '-1', '1'])
      .default('all'),
  )
  .option(
    '--property <key=value>',
    'parse.key, key.separator, parse.headers, headers.delimiter, headers.separator, headers.key.separator, null.marker, ignore.error; may be repeated',
    repeated,
  )
  .option('--reader-property <key=value>', "Kafka 4's name for --property", repeated);

export type ProduceOptions = ReturnType<typeof produce.opts>;
