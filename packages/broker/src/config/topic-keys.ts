import { parseThrottledReplicas } from '@odradek/replication';
import { BROKER_KEYS, type BrokerKey } from './broker-keys.ts';
import type { KeyDefinition } from './key-definition.ts';
import { boolean, int, long, LONG_MAX, ValueError, type ValueType } from './value-types.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export interface Synonym {
  readonly key: BrokerKey;
  /** From the broker key's unit to the topic key's. */
  readonly factor: number;
}

export interface TopicKeyDefinition<T = unknown> {
  readonly type: ValueType<T>;
  /** Where a topic with no override gets its value: from the first of these that has one. */
  readonly synonyms: readonly Synonym[];
  readonly default: string;
  /** Kafka 4 does not list it, so it is described only where it is set. */
  readonly isHidden?: boolean;
}

type TypeOf<Key extends BrokerKey> = (typeof BROKER_KEYS)[Key] extends KeyDefinition<infer T> ? T : never;

function inherits<Key extends BrokerKey>(key: Key, ...others: Synonym[]): TopicKeyDefinition<TypeOf<Key>> {
  const type = BROKER_KEYS[key].type as ValueType<TypeOf<Key>>;
  return { type, synonyms: [{ key, factor: 1 }, ...others], default: '' };
}

function own<T>(type: ValueType<T>, fallback: string): TopicKeyDefinition<T> {
  return { type, synonyms: [], default: fallback };
}

const throttledReplicas: ValueType<string> = {
  name: 'list',
  parse(text) {
    if (parseThrottledReplicas(text) === undefined)
      throw new ValueError('* or partition:broker,partition:broker,...');
    return text;
  },
};

const hidden = <T>(definition: TopicKeyDefinition<T>): TopicKeyDefinition<T> => ({
  ...definition,
  isHidden: true,
});

const neverRemote: ValueType<false> = {
  name: 'boolean',
  parse(text) {
    if (boolean.parse(text)) throw new ValueError('false, since there is no tiered storage');
    return false;
  },
};

export const TOPIC_KEYS = {
  'cleanup.policy': inherits('log.cleanup.policy'),
  'compression.gzip.level': inherits('compression.gzip.level'),
  'compression.lz4.level': inherits('compression.lz4.level'),
  'compression.type': inherits('compression.type'),
  'compression.zstd.level': inherits('compression.zstd.level'),
  'delete.retention.ms': inherits('log.cleaner.delete.retention.ms'),
  'errors.deadletterqueue.group.enable': own(boolean, 'false'),
  'file.delete.delay.ms': inherits('log.segment.delete.delay.ms'),
  'flush.messages': inherits('log.flush.interval.messages'),
  'flush.ms': { ...inherits('log.flush.interval.ms'), default: LONG_MAX },
  'follower.replication.throttled.replicas': own(throttledReplicas, ''),
  'index.interval.bytes': inherits('log.index.interval.bytes'),
  'internal.segment.bytes': hidden(own(int(14), '')),
  'leader.replication.throttled.replicas': own(throttledReplicas, ''),
  'local.retention.bytes': inherits('log.local.retention.bytes'),
  'local.retention.ms': inherits('log.local.retention.ms'),
  'max.compaction.lag.ms': inherits('log.cleaner.max.compaction.lag.ms'),
  'max.decompressed.message.bytes': inherits('max.decompressed.message.bytes'),
  'max.message.bytes': inherits('message.max.bytes'),
  'message.downconversion.enable': hidden(inherits('log.message.downconversion.enable')),
  'message.format.version': hidden(inherits('log.message.format.version')),
  'message.timestamp.after.max.ms': inherits('log.message.timestamp.after.max.ms'),
  'message.timestamp.before.max.ms': inherits('log.message.timestamp.before.max.ms'),
  'message.timestamp.difference.max.ms': hidden(inherits('log.message.timestamp.difference.max.ms')),
  'message.timestamp.type': inherits('log.message.timestamp.type'),
  'min.cleanable.dirty.ratio': inherits('log.cleaner.min.cleanable.ratio'),
  'min.compaction.lag.ms': inherits('log.cleaner.min.compaction.lag.ms'),
  'min.insync.replicas': inherits('min.insync.replicas'),
  preallocate: inherits('log.preallocate'),
  'remote.copy.lag.bytes': inherits('log.remote.copy.lag.bytes'),
  'remote.copy.lag.ms': inherits('log.remote.copy.lag.ms'),
  'remote.log.copy.disable': own(boolean, 'false'),
  'remote.log.delete.on.disable': own(boolean, 'false'),
  'remote.storage.enable': own(neverRemote, 'false'),
  'retention.bytes': inherits('log.retention.bytes'),
  'retention.ms': {
    ...inherits(
      'log.retention.ms',
      { key: 'log.retention.minutes', factor: MINUTE_MS },
      { key: 'log.retention.hours', factor: HOUR_MS },
    ),
    type: long(-1),
  },
  'segment.bytes': inherits('log.segment.bytes'),
  'segment.index.bytes': inherits('log.index.size.max.bytes'),
  'segment.jitter.ms': inherits('log.roll.jitter.ms', { key: 'log.roll.jitter.hours', factor: HOUR_MS }),
  'segment.ms': inherits('log.roll.ms', { key: 'log.roll.hours', factor: HOUR_MS }),
  'unclean.leader.election.enable': inherits('unclean.leader.election.enable'),
};

export type TopicKey = keyof typeof TOPIC_KEYS;
export type TopicValue<Key extends TopicKey> = ReturnType<(typeof TOPIC_KEYS)[Key]['type']['parse']>;

export function isTopicKey(key: string): key is TopicKey {
  return Object.hasOwn(TOPIC_KEYS, key);
}
