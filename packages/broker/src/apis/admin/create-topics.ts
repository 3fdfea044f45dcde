import {
  type Config,
  CreateTopics,
  isSameCreation,
  type NewTopic,
  topicNameProblem,
} from '@odradek/metadata';
import { randomUuid } from '@odradek/platform';
import { CreateTopicsApi, ErrorCode, KafkaError, type RequestOf } from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { topicConfigProblem } from '../../config/validation.ts';
import { describeTopicConfig } from '../configs/config-entries.ts';
import { controllerTimeoutMs, distinctBy, forwardValid } from '../forward.ts';
import { defineHandler } from '../handler.ts';

type AskedTopic = RequestOf<typeof CreateTopicsApi>['topics'][number];

export const USE_DEFAULT = -1;
/** Kafka's bound too. Each topic is answered with all its settings, even when it is only validated. */
const MAX_TOPICS = 10_000;

/** Answers once the topics are usable through every live broker. */
export const createTopics = defineHandler({
  api: CreateTopicsApi,
  authorization: [
    { needs: 'Create', on: 'Topic', orOnCluster: 'Create' },
    { needs: 'DescribeConfigs', on: 'Topic', askedByHandler: 'to be told its settings' },
  ],
  async handle({ topics, validateOnly, timeoutMs }, { broker, access, chargeMutations }) {
    const { distinct, isRepeated } = distinctBy(topics, ({ name }) => name);
    if (distinct.length > MAX_TOPICS) {
      const errorMessage = `One request can create at most ${MAX_TOPICS} topics`;
      return {
        topics: distinct.map(({ name }) => ({ name, errorCode: ErrorCode.POLICY_VIOLATION, errorMessage })),
      };
    }
    const results = await forwardValid(
      distinct,
      (asked) => {
        if (isRepeated(asked)) throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Duplicate topic name.');
        return toNewTopic(asked, broker);
      },
      (valid) =>
        broker.controller.request(
          CreateTopics,
          { topics: valid, validateOnly },
          controllerTimeoutMs(timeoutMs),
        ),
      ({ name, partitionCount }) =>
        broker.metadataCache.topic(name) ? undefined : chargeMutations?.(partitionCount),
    );
    return {
      topics: results.map(({ item: { name }, change, outcome }) => {
        if (!change || outcome.errorCode !== ErrorCode.NONE) return { name, ...outcome };
        // A resent request has another id.
        const known = broker.metadataCache.topic(name);
        const topicId = known && isSameCreation(change.topicId, known.id) ? known.id : change.topicId;
        const created = { name, ...outcome, topicId };
        if (!access.has('DescribeConfigs', 'Topic', name)) {
          return { ...created, topicConfigErrorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
        }
        return {
          ...created,
          numPartitions: change.partitionCount,
          replicationFactor: change.replicationFactor,
          configs: describeTopicConfig(broker.config.current, change.config),
        };
      }),
    };
  },
  errorResponse: ({ topics }, errorCode) => ({ topics: topics.map(({ name }) => ({ name, errorCode })) }),
});

export function toNewTopic(asked: AskedTopic, broker: BrokerServices): NewTopic {
  const { name, numPartitions, replicationFactor } = asked;
  const nameProblem = topicNameProblem(name);
  if (nameProblem) throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION, nameProblem);
  const assignments = assignmentsOf(asked);
  return {
    name,
    topicId: randomUuid(broker.platform.random),
    partitionCount:
      assignments?.length ??
      (numPartitions === USE_DEFAULT ? broker.config.get('num.partitions') : numPartitions),
    replicationFactor:
      assignments?.[0]?.length ??
      (replicationFactor === USE_DEFAULT
        ? broker.config.get('default.replication.factor')
        : replicationFactor),
    assignments,
    config: configOf(asked, broker),
  };
}

function assignmentsOf({ assignments, numPartitions, replicationFactor }: AskedTopic): number[][] | null {
  if (assignments.length === 0) return null;
  if (numPartitions !== USE_DEFAULT || replicationFactor !== USE_DEFAULT) {
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      'With assignments, the partition count and the replication factor must be -1',
    );
  }
  const sorted = assignments.toSorted((left, right) => left.partitionIndex - right.partitionIndex);
  if (sorted.some(({ partitionIndex }, index) => partitionIndex !== index)) {
    throw new KafkaError(
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      'Partitions must be numbered from 0, each once, without gaps',
    );
  }
  return sorted.map(({ brokerIds }) => [...brokerIds]);
}

function configOf({ configs }: AskedTopic, broker: BrokerServices): Config {
  const config = Object.fromEntries(
    configs.map(({ name, value }) => {
      if (value === null)
        throw new KafkaError(ErrorCode.INVALID_CONFIG, `Null value not supported for topic configs: ${name}`);
      return [name, value];
    }),
  );
  const problem = topicConfigProblem(config, broker.config.current);
  if (problem) throw new KafkaError(ErrorCode.INVALID_CONFIG, problem);
  return config;
}
