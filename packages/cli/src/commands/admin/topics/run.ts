import { type KafkaClient, throwIfError } from '@odradek/client';
import { CreatePartitionsApi, CreateTopicsApi, DeleteTopicsApi, ErrorCode } from '@odradek/protocol';
import {
  ADMIN_TIMEOUT_MS,
  noSuchTopic,
  sendToController,
  type Topic,
  topicPattern,
  topicsOf,
} from '../common/cluster.ts';
import { plural, report, throwIfAnyFailed } from '../common/output.ts';
import { checkFlagsFit, exactlyOne, required, splitAssignment, UsageError } from '../common/usage.ts';
import type { TopicsOptions } from './command.ts';
import { describeTopics } from './describe.ts';

export async function run(client: KafkaClient, options: TopicsOptions): Promise<void> {
  const action = exactlyOne(options, ['list', 'describe', 'create', 'alter', 'delete']);
  if (action === 'alter' && options.config)
    throw new UsageError('change configs with "odradek configs --alter"');
  checkFlagsFit(options, action, {
    partitions: ['create', 'alter'],
    replicationFactor: ['create'],
    replicaAssignment: ['create', 'alter'],
    config: ['create'],
    ifExists: ['describe', 'alter', 'delete'],
    ifNotExists: ['create'],
    topicsWithOverrides: ['describe'],
    underReplicatedPartitions: ['describe'],
    unavailablePartitions: ['describe'],
    underMinIsrPartitions: ['describe'],
    atMinIsrPartitions: ['describe'],
  });
  if (action === 'create') return createTopic(client, options);
  if (action === 'alter') return addPartitions(client, options);
  if (action === 'delete') return deleteTopics(client, options);
  if (action === 'describe') return describeTopics(client, await selectTopics(client, options), options);
  const names = (await selectTopics(client, options)).map(({ name }) => name);
  return report(options, names, names);
}

async function selectTopics(client: KafkaClient, options: TopicsOptions): Promise<Topic[]> {
  const { topic = '.*' } = options;
  // The dot in a plain name is a dot: deleting "a.b" must not delete "a-b".
  const pattern = /^[\w.-]+$/.test(topic) ? undefined : topicPattern(topic);
  const topics = topicsOf(await client.metadata())
    .filter(({ name }) => pattern?.test(name) ?? name === topic)
    // Nor does a pattern sweep up the groups' offsets.
    .filter(
      ({ isInternal }) =>
        !isInternal || !(options.excludeInternal ?? (pattern && (options.delete ?? options.alter))),
    );
  if (topics.length === 0 && options.topic !== undefined && !options.ifExists && !options.list)
    throw noSuchTopic(topic);
  return topics;
}

async function createTopic(client: KafkaClient, options: TopicsOptions): Promise<void> {
  const name = required(options, 'topic', 'create');
  const { partitions, replicationFactor, replicaAssignment } = options;
  if (replicaAssignment && (partitions ?? replicationFactor)) {
    throw new UsageError('--replica-assignment cannot be used with --partitions or --replication-factor');
  }
  const topic = {
    name,
    numPartitions: partitions ?? -1,
    replicationFactor: replicationFactor ?? -1,
    assignments: replicaAssignment?.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
    configs: options.config
      ?.map((text) => splitAssignment(text, '--config'))
      .map(([key, value]) => ({ name: key, value })),
  };
  const { topics } = await sendToController(client, CreateTopicsApi, {
    topics: [topic],
    timeoutMs: ADMIN_TIMEOUT_MS,
  });
  if (options.ifNotExists && topics[0]?.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS)
    return report(options, { created: [] }, []);
  throwIfError(topics[0], `Cannot create topic ${name}`);
  return report(options, { created: [name] }, [`Created topic ${name}.`]);
}

async function addPartitions(client: KafkaClient, options: TopicsOptions): Promise<void> {
  required(options, 'topic', 'alter');
  const count = required(options, 'partitions', 'alter');
  const topics = (await selectTopics(client, options)).map(({ name, partitions }) => ({
    name,
    count,
    // As in Kafka's tool, the assignment lists the existing partitions too.
    assignments:
      options.replicaAssignment?.slice(partitions.length).map((brokerIds) => ({ brokerIds })) ?? null,
  }));
  const { results } = await sendToController(client, CreatePartitionsApi, {
    topics,
    timeoutMs: ADMIN_TIMEOUT_MS,
  });
  const altered = results.filter(({ errorCode }) => errorCode === ErrorCode.NONE).map(({ name }) => name);
  await report(
    options,
    { altered },
    altered.map((name) => `Topic ${name} now has ${plural(count, 'partition')}.`),
  );
  throwIfAnyFailed(results.map((result) => ({ ...result, subject: `Cannot alter topic ${result.name}` })));
}

async function deleteTopics(client: KafkaClient, options: TopicsOptions): Promise<void> {
  required(options, 'topic', 'delete');
  const topicNames = (await selectTopics(client, options)).map(({ name }) => name);
  const request = { topicNames, topics: topicNames.map((name) => ({ name })), timeoutMs: ADMIN_TIMEOUT_MS };
  const { responses } = await sendToController(client, DeleteTopicsApi, request);
  const deleted = responses
    .filter(({ errorCode }) => errorCode === ErrorCode.NONE)
    .map(({ name }) => name ?? '')
    .sort();
  await report(
    options,
    { deleted },
    deleted.map((name) => `Deleted topic ${name}.`),
  );
  throwIfAnyFailed(
    responses.map((result) => ({ ...result, subject: `Cannot delete topic ${result.name ?? ''}` })),
  );
}
