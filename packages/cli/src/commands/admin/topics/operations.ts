import { type KafkaClient, type Outcome, throwIfError } from '@odradek/client';
import { CreatePartitionsApi, CreateTopicsApi, DeleteTopicsApi, ErrorCode } from '@odradek/protocol';
import {
  ADMIN_TIMEOUT_MS,
  noSuchTopic,
  sendToController,
  type Topic,
  topicPattern,
  topicsOf,
} from '../common/cluster.ts';
import { checkFlagsFit, exactlyOne, required, splitAssignment, UsageError } from '../common/usage.ts';
import type { TopicsOptions } from './command.ts';

const ACTIONS = ['list', 'describe', 'create', 'alter', 'delete'] as const;

export type TopicOutcome = Outcome & { readonly name: string };

export function chooseAction(options: TopicsOptions): (typeof ACTIONS)[number] {
  const action = exactlyOne(options, ACTIONS);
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
  return action;
}

export async function selectTopics(client: KafkaClient, options: TopicsOptions): Promise<Topic[]> {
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

/** Returns its name, or nothing if --if-not-exists found it there. */
export async function createTopic(client: KafkaClient, options: TopicsOptions): Promise<string[]> {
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
  if (options.ifNotExists && topics[0]?.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS) return [];
  throwIfError(topics[0], `Cannot create topic ${name}`);
  return [name];
}

export async function addPartitions(client: KafkaClient, options: TopicsOptions): Promise<TopicOutcome[]> {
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
  return results;
}

export async function deleteTopics(client: KafkaClient, options: TopicsOptions): Promise<TopicOutcome[]> {
  required(options, 'topic', 'delete');
  const topicNames = (await selectTopics(client, options)).map(({ name }) => name);
  const request = { topicNames, topics: topicNames.map((name) => ({ name })), timeoutMs: ADMIN_TIMEOUT_MS };
  const { responses } = await sendToController(client, DeleteTopicsApi, request);
  return responses.map((response) => ({ ...response, name: response.name ?? '' }));
}
