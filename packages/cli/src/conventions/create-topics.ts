// wurstmeister's KAFKA_CREATE_TOPICS.
import { type Broker, serveLocalRequest } from '@odradek/broker';
import { sleep, UserError } from '@odradek/platform';
import { describeError } from '@odradek/client';
import { CreateTopicsApi, ErrorCode, isRetriable } from '@odradek/protocol';
import { type DeclaredTopic, items, type Setup } from './setup.ts';

const USE_BROKER_DEFAULT = -1;
const RETRY_MS = 500;
/** The image's script waits as long for its broker. */
const PATIENCE_MS = 600_000;

export function readCreateTopics(setup: Setup): void {
  const separators = setup.variables.KAFKA_CREATE_TOPICS_SEPARATOR ?? ',';
  // No name holds white space or a quote. So they always separate, and $'\n' needs no reading.
  const isSeparator = (character: string): boolean =>
    /[\s"']/.test(character) || (!separators.startsWith("$'") && separators.includes(character));
  const text = setup
    .variable('KAFKA_CREATE_TOPICS')
    ?.replaceAll(/[^]/g, (it) => (isSeparator(it) ? ' ' : it));
  // The image hands each item to a shell, so options of kafka-topics may follow the policy, on continued lines too.
  const joined = text?.replaceAll(/ \\(?= |$)/g, ' ').replaceAll(/--config +/g, '--config=');
  for (const item of items(joined, / +(?! |--)/)) {
    const topic = parseTopic(item);
    if (!setup.topics.some(({ name }) => name === topic.name)) setup.topics.push(topic);
  }
}

function parseTopic(item: string): DeclaredTopic {
  const invalid = (): UserError =>
    new UserError(
      `Invalid value "${item}" in KAFKA_CREATE_TOPICS: it must be NAME:PARTITIONS:REPLICAS, and may end in :compact and --config=KEY=VALUE`,
    );
  const [head = '', ...options] = items(item, ' ');
  const [, name, partitions, replicas, policy] =
    /^(?!--)([^:]+)(?::(\d{1,9})(?::(\d{1,4})(?::([^:]*))?)?)?$/.exec(head) ?? [];
  if (name === undefined) throw invalid();
  const configs = new Map(policy ? [['cleanup.policy', policy]] : []);
  for (const option of options) {
    const [, key, value = ''] = /^--config=([^=]+)=(.*)$/.exec(option) ?? [];
    if (key === undefined) throw invalid();
    configs.set(key, value);
  }
  return {
    name,
    numPartitions: Number(partitions ?? USE_BROKER_DEFAULT),
    replicationFactor: Number(replicas ?? USE_BROKER_DEFAULT),
    configs: Array.from(configs, ([key, value]) => ({ name: key, value })),
  };
}

/** Leaves a topic that exists as it is. As in the image, one that cannot be created does not stop the broker. */
export async function createDeclaredTopics(
  broker: Broker,
  declared: readonly DeclaredTopic[],
): Promise<void> {
  const { clock, logger } = broker.platform;
  const deadlineMs = clock.monotonicMs() + PATIENCE_MS;
  let topics = declared;
  for (let attempt = 0; topics.length > 0; attempt++) {
    if (attempt > 0) await sleep(clock, RETRY_MS);
    const response = await serveLocalRequest(broker, CreateTopicsApi, { topics, timeoutMs: 30_000 });
    const waiting = new Set<string>();
    for (const result of response.topics) {
      const { name, errorCode } = result;
      if (errorCode === ErrorCode.NONE) logger.info(`Created topic ${name} for KAFKA_CREATE_TOPICS`);
      if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.TOPIC_ALREADY_EXISTS) continue;
      // The other brokers may not have started yet.
      const mayPass = errorCode === ErrorCode.INVALID_REPLICATION_FACTOR || isRetriable(errorCode);
      const subject = `Topic ${name} of KAFKA_CREATE_TOPICS`;
      if (mayPass && clock.monotonicMs() < deadlineMs) waiting.add(name);
      if (!waiting.has(name)) logger.error(`${subject} was not created: ${describeError(result)}`);
      else if (attempt === 0) logger.warn(`${subject} has to wait: ${describeError(result)}`);
    }
    topics = topics.filter(({ name }) => waiting.has(name));
  }
}
