// The broker's settings for the groups that the coordinator assigns, and the configs by which a group overrides them.
import type { AssignorName, EpochGroupType } from '@odradek/coordinator';
import { dynamic, fixed } from './key-definition.ts';
import { int, oneOf, splitList, ValueError, type ValueType } from './value-types.ts';

export const EPOCH_GROUP_TYPES: readonly EpochGroupType[] = ['consumer', 'share', 'streams'];

const KAFKA_COORDINATOR = 'org.apache.kafka.coordinator.group';
const KAFKA_ASSIGNORS = `${KAFKA_COORDINATOR}.assignor`;
const ASSIGNOR_NAMES = new Map<string, AssignorName>([
  ['uniform', 'uniform'],
  ['range', 'range'],
  [`${KAFKA_ASSIGNORS}.UniformAssignor`, 'uniform'],
  [`${KAFKA_ASSIGNORS}.RangeAssignor`, 'range'],
]);

const assignors: ValueType<AssignorName[]> = {
  name: 'list',
  parse(text) {
    const given = splitList(text);
    const names = new Set(given.flatMap((name) => ASSIGNOR_NAMES.get(name) ?? []));
    if (names.size === 0 || names.size < given.length) throw new ValueError('uniform, range or both');
    return [...names];
  },
};

const distinctNames: ValueType<string[]> = {
  name: 'list',
  parse(text) {
    const names = splitList(text);
    if (new Set(names).size < names.length) throw new ValueError('a list without repeats');
    return names;
  },
};

const policies = oneOf('bidirectional', 'upgrade', 'downgrade', 'disabled');
const migrationPolicy: typeof policies = { ...policies, parse: (text) => policies.parse(text.toLowerCase()) };

/** The timers that each type has: a default, and the bounds within which a group may set its own. */
function timerKeys<const Type extends EpochGroupType>(type: Type) {
  const keys = {
    'heartbeat.interval.ms': fixed(
      int(1),
      '500',
      `How often members of ${type} groups ask for news. Kafka: 5000.`,
    ),
    'min.heartbeat.interval.ms': fixed(int(1), '500', 'The least that a group may set. Kafka: 5000.'),
    'max.heartbeat.interval.ms': fixed(int(1), '15000', 'The most.'),
    'session.timeout.ms': fixed(int(1), '45000', 'How long such a member may be silent.'),
    'min.session.timeout.ms': fixed(int(1), '45000', 'The least that a group may set.'),
    'max.session.timeout.ms': fixed(int(1), '60000', 'The most.'),
    'assignment.interval.ms': dynamic(int(0), '1000', "The least time between a group's assignments."),
    'min.assignment.interval.ms': fixed(int(0), '0', 'The least that a group may set.'),
    'max.assignment.interval.ms': fixed(int(0), '15000', 'The most.'),
  };
  return Object.fromEntries(Object.entries(keys).map(([name, key]) => [`group.${type}.${name}`, key])) as {
    [Name in keyof typeof keys as `group.${Type}.${Name}`]: (typeof keys)[Name];
  };
}

export const EPOCH_GROUP_KEYS = {
  ...timerKeys('consumer'),
  'group.consumer.assignors': fixed(
    assignors,
    'uniform,range',
    'Those that members may ask for. The first is the default.',
  ),
  'group.consumer.migration.policy': fixed(
    migrationPolicy,
    'bidirectional',
    'Which way a group with members may change its type: also `upgrade`, `downgrade` or `disabled`.',
  ),
  'group.consumer.max.size': fixed(
    int(1),
    '10000',
    'Members per group of the consumer protocol. Kafka: no limit.',
  ),
  ...timerKeys('share'),
  'group.share.assignors': fixed(
    oneOf('simple', `${KAFKA_ASSIGNORS}.SimpleAssignor`),
    'simple',
    'There is no other.',
  ),
  'group.share.max.size': fixed(int(1, 1000), '200', 'Members per share group.'),
  ...timerKeys('streams'),
  'group.streams.assignors': fixed(
    oneOf('sticky', `${KAFKA_COORDINATOR}.streams.assignor.StickyTaskAssignor`),
    'sticky',
    'There is no other.',
  ),
  'group.streams.max.size': fixed(int(1), '1000', 'Members per streams group. Kafka: no limit.'),
  'group.streams.num.standby.replicas': fixed(int(0), '0', "Standby copies of each task's state."),
  'group.streams.max.standby.replicas': fixed(int(0), '2', 'The most that a group may set.'),
  'group.streams.initial.rebalance.delay.ms': fixed(
    int(0),
    '500',
    'How long an empty streams group gathers members before it assigns. Kafka: 3000.',
  ),
  'group.streams.rack.aware.assignment.tags': fixed(
    distinctNames,
    '',
    'Client tags that members are warned of lacking.',
  ),
};

/** Each group config, with the broker's keys for its default and any bounds. */
export const GROUP_KEYS = {
  'consumer.assignment.interval.ms': bounded('consumer', 'assignment.interval.ms'),
  'consumer.heartbeat.interval.ms': bounded('consumer', 'heartbeat.interval.ms'),
  'consumer.session.timeout.ms': bounded('consumer', 'session.timeout.ms'),
  'share.assignment.interval.ms': bounded('share', 'assignment.interval.ms'),
  'share.delivery.count.limit': bounded('share', 'delivery.count.limit'),
  'share.heartbeat.interval.ms': bounded('share', 'heartbeat.interval.ms'),
  'share.partition.max.record.locks': bounded('share', 'partition.max.record.locks'),
  'share.record.lock.duration.ms': bounded('share', 'record.lock.duration.ms'),
  'share.session.timeout.ms': bounded('share', 'session.timeout.ms'),
  'streams.assignment.interval.ms': bounded('streams', 'assignment.interval.ms'),
  'streams.assignor.name': unbounded('group.streams.assignors'),
  'streams.heartbeat.interval.ms': bounded('streams', 'heartbeat.interval.ms'),
  'streams.initial.rebalance.delay.ms': unbounded('group.streams.initial.rebalance.delay.ms'),
  'streams.num.standby.replicas': {
    ...unbounded('group.streams.num.standby.replicas'),
    max: 'group.streams.max.standby.replicas' as const,
  },
  'streams.rack.aware.assignment.tags': unbounded('group.streams.rack.aware.assignment.tags'),
  'streams.session.timeout.ms': bounded('streams', 'session.timeout.ms'),
};

export type GroupKey = keyof typeof GROUP_KEYS;

export function isGroupKey(key: string): key is GroupKey {
  return Object.hasOwn(GROUP_KEYS, key);
}

function bounded<const Type extends EpochGroupType, const Name extends string>(type: Type, name: Name) {
  return {
    synonym: `group.${type}.${name}`,
    min: `group.${type}.min.${name}`,
    max: `group.${type}.max.${name}`,
  } as const;
}

function unbounded<const Synonym extends string>(synonym: Synonym) {
  return { synonym, min: undefined, max: undefined };
}
