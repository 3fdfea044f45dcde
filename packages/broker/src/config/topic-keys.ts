import { parseThrottledReplicas } from '@odradek/replication';
import { BROKER_KEYS, type BrokerKey } from './broker-keys.ts';
import type { KeyDefinition } from './key-definition.ts';
import { boolean, LONG_MAX, oneOf, ValueError, type ValueType } from './value-types.ts';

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

const alwaysFalse: ValueType<string> = { ...oneOf('false'), name: 'boolean' };

export const TOPIC_KEYS = {
  'cleanup.policy': inherits('log.cleanup.policy'),
  'compression.type': inherits('compression.type'),
  'delete.retention.ms': inherits('log.cleaner.delete.retention.ms'),
  'file.delete.delay.ms': inherits('log.segment.delete.delay.ms'),
  'flush.messages': inherits('log.flush.interval.messages'),
  'flush.ms': { ...inherits('log.flush.interval.ms'), default: LONG_MAX },
  'follower.replication.throttled.replicas': own(throttledReplicas, ''),
  'index.interval.bytes': inherits('log.index.interval.bytes'),
  'leader.replication.throttled.replicas': own(throttledReplicas, ''),
  'max.compaction.lag.ms': inherits('log.cleaner.max.compaction.lag.ms'),
  'max.decompressed.message.bytes': inherits('max.decompressed.message.bytes'),
  'max.message.bytes': inherits('message.max.bytes'),
  // Either value holds, since no Fetch version that is served needs converting.
  'message.downconversion.enable': own(boolean, 'true'),
  'message.timestamp.after.max.ms': inherits('log.message.timestamp.after.max.ms'),
  'message.timestamp.before.max.ms': inherits('log.message.timestamp.before.max.ms'),
  'message.timestamp.type': inherits('log.message.timestamp.type'),
  'min.cleanable.dirty.ratio': inherits('log.cleaner.min.cleanable.ratio'),
  'min.compaction.lag.ms': inherits('log.cleaner.min.compaction.lag.ms'),
  'min.insync.replicas': inherits('min.insync.replicas'),
  preallocate: own(alwaysFalse, 'false'),
  'remote.storage.enable': own(alwaysFalse, 'false'),
  'retention.bytes': inherits('log.retention.bytes'),
  'retention.ms': inherits(
    'log.retention.ms',
    { key: 'log.retention.minutes', factor: MINUTE_MS },
    { key: 'log.retention.hours', factor: HOUR_MS },
  ),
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
