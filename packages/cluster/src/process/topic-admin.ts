import { type Broker, serveLocalRequest } from '@odradek/broker';
import { UserError } from '@odradek/platform';
import { CreateTopicsApi, DeleteTopicsApi, ErrorCode, errorName } from '@odradek/protocol';
import type { TopicOptions } from '../api.ts';

const USE_BROKER_DEFAULT = -1;

interface TopicResult {
  readonly name: string | null;
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

function throwIfRefused(action: string, results: readonly TopicResult[], harmlessCode: number): void {
  const refused = results.find(({ errorCode }) => errorCode !== ErrorCode.NONE && errorCode !== harmlessCode);
  if (!refused) return;
  const reason = refused.errorMessage ?? errorName(refused.errorCode);
  throw new UserError(`Cannot ${action} topic ${String(refused.name)}: ${reason}`);
}

/** Returns the names of those that existed already. */
export async function createTopics(
  broker: Broker,
  declared: readonly TopicOptions[],
  timeoutMs: number,
): Promise<string[]> {
  const topics = declared.map((topic) => ({
    name: topic.name,
    numPartitions: topic.partitions ?? USE_BROKER_DEFAULT,
    replicationFactor: topic.replicationFactor ?? USE_BROKER_DEFAULT,
    assignments: topic.assignment?.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
    configs: Object.entries(topic.configs ?? {}).map(([name, value]) => ({ name, value: String(value) })),
  }));
  const response = await serveLocalRequest(broker, CreateTopicsApi, { topics, timeoutMs });
  throwIfRefused('create', response.topics, ErrorCode.TOPIC_ALREADY_EXISTS);
  return response.topics.filter(({ errorCode }) => errorCode !== ErrorCode.NONE).map(({ name }) => name);
}

export async function deleteTopics(
  broker: Broker,
  names: readonly string[],
  timeoutMs: number,
): Promise<void> {
  if (names.length === 0) return;
  const request = { topics: names.map((name) => ({ name })), timeoutMs };
  const response = await serveLocalRequest(broker, DeleteTopicsApi, request);
  throwIfRefused('delete', response.responses, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
}
