import { Option } from '@commander-js/extra-typings';
import { COMPRESSIONS } from '@odradek/protocol';
import { repeated } from '../commands/admin/common/usage.ts';
import { STREAMING_TIMEOUT_MS } from '../commands/admin/common/define.ts';
import { produce } from '../commands/admin/produce/command.ts';
import { READER_DEFAULTS } from '../commands/admin/produce/line-parser.ts';
import { run } from '../commands/admin/produce/run.ts';
import { readClientProperties, takeProperty, withCluster } from './connect.ts';
import { checkTextClass, knownProperties, oneOf } from './console-properties.ts';
import { defineScript } from './define.ts';

/** They tune Java's producer, and change no record. */
const TUNING_FLAGS = [
  'batch-size',
  'max-block-ms',
  'max-memory-bytes',
  'max-partition-memory-bytes',
  'message-send-max-retries',
  'metadata-expiry-ms',
  'request-timeout-ms',
  'retry-backoff-ms',
  'socket-buffer-size',
  'timeout',
];

const OMITTED = ['partition', 'file', 'key', 'header', 'fromJson', 'compressionCodec', 'requestRequiredAcks'];

export const kafkaConsoleProducer = defineScript(
  'kafka-console-producer',
  produce.description(),
  produce,
  OMITTED,
)
  .option('--broker-list <host:port[,...]>', 'the same as --bootstrap-server')
  .option('--producer.config <file>', 'the same as --command-config')
  .option('--command-property <key=value>', "a client's property; may be repeated", repeated)
  .option('--producer-property <key=value>', 'the same as --command-property', repeated)
  .addOption(new Option('--compression-codec [codec]', 'how to compress batches').preset('gzip'))
  .option('--request-required-acks <acks>', 'all (the default) or 1. With 0 it waits as with 1')
  .option('--line-reader <class>', 'only the default')
  .option('--sync', 'has no effect')
  .action(async (options) => {
    checkTextClass(options.lineReader);
    const commandConfig = options.commandConfig ?? options['producer.config'];
    const properties = await readClientProperties(commandConfig, [
      ...(options.producerProperty ?? []),
      ...(options.commandProperty ?? []),
    ]);
    const [acksProperty, codecProperty] = [
      takeProperty(properties, 'acks'),
      takeProperty(properties, 'compression.type'),
    ];
    const acks = oneOf('acks', options.requestRequiredAcks ?? acksProperty, ['all', '-1', '1', '0']) ?? 'all';
    const settings = {
      topic: options.topic,
      requestRequiredAcks: acks === '0' ? '1' : acks,
      compressionCodec:
        oneOf('compression.type', options.compressionCodec ?? codecProperty, COMPRESSIONS) ?? 'none',
      property: knownProperties(
        [...(options.property ?? []), ...(options.readerProperty ?? [])],
        READER_DEFAULTS,
      ),
    } as const;
    const bootstrapServer = options.bootstrapServer ?? options.brokerList;
    const defaults = { clientId: 'console-producer', requestTimeoutMs: STREAMING_TIMEOUT_MS };
    await withCluster({ bootstrapServer, commandConfig, properties, defaults }, (client) =>
      run(client, settings),
    );
  });

for (const flag of TUNING_FLAGS) kafkaConsoleProducer.option(`--${flag} <number>`, 'has no effect');
