// The znodes that an operator may write by hand. Each decoder gives undefined for a malformed one.
import {
  type Config,
  DEFAULT_BROKER_ENTITY,
  type Reassignment,
  topicNameProblem,
  type TopicPartition,
} from '@odradek/metadata';
import { type Fields, isFields, isInteger, isIntegerList, parseFields } from './json.ts';

export interface ConfigEntity {
  readonly resourceType: 'topic' | 'broker';
  readonly name: string;
}

export function encodeConfig(config: Config): string {
  return JSON.stringify({ version: 1, config });
}

export function decodeConfig(data: Buffer): Config | undefined {
  const { config } = parseFields(data);
  const isValid = isFields(config) && Object.values(config).every((value) => typeof value === 'string');
  return isValid ? (config as Config) : undefined;
}

export function decodeConfigChange(data: Buffer): ConfigEntity | undefined {
  const [, type, name = ''] = /^(topics|brokers)\/(.+)$/.exec(String(parseFields(data).entity_path)) ?? [];
  if (type === 'topics' && !topicNameProblem(name)) return { resourceType: 'topic', name };
  const isBroker = type === 'brokers' && (name === DEFAULT_BROKER_ENTITY || /^\d+$/.test(name));
  return isBroker ? { resourceType: 'broker', name } : undefined;
}

export function decodePreferredElection(data: Buffer): TopicPartition[] | undefined {
  return decodePartitionList(data)?.map(({ topic, partition }) => ({ topic, partition }));
}

export function decodeReassignments(data: Buffer): Reassignment[] | undefined {
  const entries = decodePartitionList(data);
  const reassignments = entries?.flatMap(({ topic, partition, replicas }) =>
    isIntegerList(replicas) ? [{ topic, partition, replicas }] : [],
  );
  return reassignments?.length === entries?.length ? reassignments : undefined;
}

function decodePartitionList(data: Buffer): (TopicPartition & Fields)[] | undefined {
  const { partitions } = parseFields(data);
  const isEntry = (entry: unknown): entry is TopicPartition & Fields =>
    isFields(entry) && typeof entry.topic === 'string' && isInteger(entry.partition);
  return Array.isArray(partitions) && partitions.every(isEntry) ? partitions : undefined;
}
