// The broker's settings for the delivery to share groups, and the configs that only a group has.
import type { OffsetReset } from '@odradek/coordinator';
import type { Config } from '@odradek/metadata';
import { dynamic, fixed } from './key-definition.ts';
import {
  boolean,
  int,
  oneOf,
  short,
  string,
  ValueError,
  valueProblem,
  type ValueType,
} from './value-types.ts';

const LEAST = 'The least that a group may set.';
const MOST = 'The most.';

export const SHARE_DELIVERY_KEYS = {
  'group.share.record.lock.duration.ms': fixed(
    int(1000, 3_600_000),
    '30000',
    'How long a member of a share group holds a record.',
  ),
  'group.share.min.record.lock.duration.ms': fixed(int(1000, 30_000), '15000', LEAST),
  'group.share.max.record.lock.duration.ms': fixed(int(30_000, 3_600_000), '60000', MOST),
  'group.share.delivery.count.limit': fixed(int(2, 10), '5', 'How often a record is delivered at most.'),
  'group.share.min.delivery.count.limit': fixed(int(2, 5), '2', LEAST),
  'group.share.max.delivery.count.limit': fixed(int(5, 25), '10', MOST),
  'group.share.partition.max.record.locks': fixed(
    int(100, 10_000),
    '2000',
    'How far past its first unfinished record a group is given new ones.',
  ),
  'group.share.min.partition.max.record.locks': fixed(int(100, 2000), '100', LEAST),
  'group.share.max.partition.max.record.locks': fixed(int(2000, 10_000), '4000', MOST),
  'group.share.max.share.sessions': fixed(int(1), '2000', 'Members that may fetch from one broker.'),
  'share.coordinator.write.timeout.ms': fixed(
    int(1),
    '5000',
    'How long a write of share state may take to replicate.',
  ),
  'share.coordinator.load.buffer.size': fixed(int(1), '5242880', 'Read at a time while a coordinator loads.'),
  'share.coordinator.state.topic.num.partitions': fixed(
    int(1),
    '50',
    'Of `__share_group_state`, when it is created.',
  ),
  'share.coordinator.state.topic.replication.factor': fixed(
    short(1),
    undefined,
    'Default: as many as there are brokers, up to three.',
  ),
  'share.coordinator.state.topic.min.isr': fixed(
    short(1),
    undefined,
    "Default: the brokers' `min.insync.replicas`. Kafka: 2.",
  ),
  'share.coordinator.state.topic.segment.bytes': fixed(
    int(14),
    '4194304',
    'Its segment size: small, so that a new coordinator has little to replay. Kafka: 104857600.',
  ),
  'errors.deadletterqueue.topic.name.prefix': dynamic(
    string,
    'dlq.',
    'How the name of a dead-letter topic must begin.',
  ),
  'errors.deadletterqueue.auto.create.topics.enable': dynamic(
    boolean,
    'false',
    'Whether a dead-letter topic is created on first use.',
  ),
};

/** The part of ISO 8601 that Java's Duration reads, less negative amounts. */
const BY_DURATION =
  /^by_duration:P(?!$)(?:(\d+)D)?(?:T(?!$)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d{0,9})?)S)?)?$/i;
const UNITS_MS = [86_400_000, 3_600_000, 60_000, 1000];

const offsetReset: ValueType<OffsetReset> = {
  name: 'string',
  parse(text) {
    if (text === 'earliest' || text === 'latest') return text;
    const amounts = text.startsWith('by_duration') && BY_DURATION.exec(text);
    if (!amounts) throw new ValueError('earliest, latest or a duration such as by_duration:PT1H');
    const durationMs = UNITS_MS.reduce(
      (sum, unitMs, index) => sum + unitMs * Number(amounts[index + 1] ?? 0),
      0,
    );
    return { durationMs: Math.floor(durationMs) };
  },
};

const deadLetterTopic: ValueType<string> = {
  name: 'string',
  parse(text) {
    if (text.startsWith('__')) throw new ValueError('a name that does not begin with __');
    return text;
  },
};

/** Group configs for which the broker has no default of its own. */
export const OWN_GROUP_KEYS = {
  'share.auto.offset.reset': fixed(
    offsetReset,
    'latest',
    'Where a share group starts in a partition: also `earliest` or `by_duration:PT1H`.',
  ),
  'share.isolation.level': fixed(
    oneOf('read_uncommitted', 'read_committed'),
    'read_uncommitted',
    'With `read_committed`, a share group gets no records of open or aborted transactions.',
  ),
  'share.renew.acknowledge.enable': fixed(boolean, 'true', 'Whether members may renew their locks.'),
  'errors.deadletterqueue.topic.name': fixed(
    deadLetterTopic,
    '',
    'Where records go that are rejected, or delivered too often.',
  ),
  'errors.deadletterqueue.copy.record.enable': fixed(
    boolean,
    'false',
    "Whether a dead letter has its record's key and value.",
  ),
};

export type OwnGroupKey = keyof typeof OWN_GROUP_KEYS;
type OwnGroupValue<Key extends OwnGroupKey> = ReturnType<(typeof OWN_GROUP_KEYS)[Key]['type']['parse']>;

export function isOwnGroupKey(key: string): key is OwnGroupKey {
  return Object.hasOwn(OWN_GROUP_KEYS, key);
}

/** A value written straight into ZooKeeper has passed no check, and gives way to the default. */
export function ownGroupText(key: OwnGroupKey, overrides: Config): string {
  const { type, default: fallback } = OWN_GROUP_KEYS[key];
  const override = overrides[key];
  return override === undefined || valueProblem(key, type, override) ? fallback : override.trim();
}

export function ownGroupValue<Key extends OwnGroupKey>(key: Key, overrides: Config): OwnGroupValue<Key> {
  return OWN_GROUP_KEYS[key].type.parse(ownGroupText(key, overrides)) as OwnGroupValue<Key>;
}
