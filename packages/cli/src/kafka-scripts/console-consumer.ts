import { type KafkaClient, throwIfError } from '@odradek/client';
import { nodeClock, sleep } from '@odradek/platform';
import { ErrorCode, isRetriable } from '@odradek/protocol';
import { notify } from '../commands/admin/common/output.ts';
import { integer, repeated } from '../commands/admin/common/usage.ts';
import { STREAMING_TIMEOUT_MS } from '../commands/admin/common/define.ts';
import { consume as consumeCommand } from '../commands/admin/consume/command.ts';
import { createTextFormatter, FORMATTER_DEFAULTS } from '../commands/admin/consume/formatter.ts';
import { consume } from '../commands/admin/consume/run.ts';
import type { SubscriptionOptions } from '../commands/admin/consume/subscription.ts';
import { readClientProperties, takeProperty, withCluster } from './connect.ts';
import { checkTextClass, knownProperties, oneOf } from './console-properties.ts';
import { defineScript } from './define.ts';
import { exceptionName } from './failures.ts';

const TOPIC_POLL_MS = 250;

const script = defineScript('kafka-console-consumer', consumeCommand.description(), consumeCommand, [
  'rack',
  'untilEnd',
  'maxMessages',
])
  .option('--max-messages <count>', 'exit after this many records; -1 is no limit', integer(-1))
  .option('--whitelist <pattern>', 'the same as --include')
  .option('--consumer.config <file>', 'the same as --command-config')
  .option('--command-property <key=value>', "a client's property; may be repeated", repeated)
  .option('--consumer-property <key=value>', 'the same as --command-property', repeated)
  .option('--formatter <class>', 'only the default')
  .option('--key-deserializer <class>', 'only StringDeserializer')
  .option('--value-deserializer <class>', 'only StringDeserializer')
  .option('--skip-message-on-error', 'has no effect');

type Options = ReturnType<typeof script.opts>;

export const kafkaConsoleConsumer = script.action(async (options) => {
  [options.formatter, options.keyDeserializer, options.valueDeserializer].forEach(checkTextClass);
  const commandConfig = options.commandConfig ?? options['consumer.config'];
  const properties = await readClientProperties(commandConfig, [
    ...(options.consumerProperty ?? []),
    ...(options.commandProperty ?? []),
  ]);
  const settings = takeSettings(options, properties);
  const createsTopics = takeProperty(properties, 'allow.auto.create.topics') !== 'false';
  const format = createTextFormatter(
    knownProperties([...(options.property ?? []), ...(options.formatterProperty ?? [])], FORMATTER_DEFAULTS),
    ({ isLogAppendTime }) => (isLogAppendTime ? 'LogAppendTime' : 'CreateTime'),
  );
  const defaults = { clientId: 'console-consumer', requestTimeoutMs: STREAMING_TIMEOUT_MS };
  let count = 0;
  await withCluster({ ...options, commandConfig, properties, defaults }, async (client) => {
    if (settings.maxMessages === 0 || !(await waitForTopics(client, settings, createsTopics))) return;
    await consume(client, settings, (record) => {
      count++;
      return format(record);
    });
  });
  // Kafka's consumer tells of the timeout, and still succeeds.
  if (settings.timeoutMs !== undefined && count !== settings.maxMessages)
    notify(exceptionName(ErrorCode.REQUEST_TIMED_OUT));
  notify(`Processed a total of ${count} messages`);
});

/** Joins the flags with the properties that mean the same. */
function takeSettings(options: Options, properties: Map<string, string>): SubscriptionOptions {
  const take = <const Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined =>
    oneOf(key, takeProperty(properties, key), choices);
  const group = takeProperty(properties, 'group.id');
  const isolationLevel = take('isolation.level', ['read_uncommitted', 'read_committed']);
  const isEarliest =
    take('auto.offset.reset', ['earliest', 'latest']) === 'earliest' && options.offset === undefined;
  return {
    ...options,
    include: options.include ?? options.whitelist,
    group: options.group ?? (options.partition === undefined ? group : undefined),
    fromBeginning: isEarliest ? true : options.fromBeginning,
    isolationLevel:
      script.getOptionValueSource('isolationLevel') === 'cli'
        ? options.isolationLevel
        : (isolationLevel ?? options.isolationLevel),
    maxMessages: options.maxMessages === -1 ? undefined : options.maxMessages,
    rack: takeProperty(properties, 'client.rack'),
    skipsCommits: take('enable.auto.commit', ['true', 'false']) === 'false',
  };
}

/** Like any Java consumer, it has the brokers create a missing topic, or else waits for it. False after --timeout-ms. */
async function waitForTopics(
  client: KafkaClient,
  { topic = [], timeoutMs = Infinity }: SubscriptionOptions,
  allowAutoTopicCreation: boolean,
): Promise<boolean> {
  const deadlineMs = nodeClock.monotonicMs() + timeoutMs;
  for (;;) {
    const { topics } = await client.retry(() => client.metadata(topic, { allowAutoTopicCreation }));
    const missing = topics.find(({ errorCode }) => errorCode !== ErrorCode.NONE);
    if (!missing) return true;
    if (!isRetriable(missing.errorCode)) throwIfError(missing, `Topic ${missing.name ?? ''}`);
    if (nodeClock.monotonicMs() >= deadlineMs) return false;
    await sleep(nodeClock, TOPIC_POLL_MS);
  }
}
