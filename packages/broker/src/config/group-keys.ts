// The broker's settings for groups of the consumer protocol, and the configs by which a group overrides them.
import type { AssignorName } from '@odradek/coordinator';
import { fixed } from './key-definition.ts';
import { int, oneOf, splitList, ValueError, type ValueType } from './value-types.ts';

const KAFKA_ASSIGNORS = 'org.apache.kafka.coordinator.group.assignor';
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

const policies = oneOf('bidirectional', 'upgrade', 'downgrade', 'disabled');
const migrationPolicy: typeof policies = { ...policies, parse: (text) => policies.parse(text.toLowerCase()) };

export const CONSUMER_GROUP_KEYS = {
  'group.consumer.heartbeat.interval.ms': fixed(
    int(1),
    '500',
    'How often members of the consumer protocol ask for news. Kafka: 5000.',
  ),
  'group.consumer.min.heartbeat.interval.ms': fixed(
    int(1),
    '500',
    'The least that a group may set. Kafka: 5000.',
  ),
  'group.consumer.max.heartbeat.interval.ms': fixed(int(1), '15000', 'The most.'),
  'group.consumer.session.timeout.ms': fixed(int(1), '45000', 'How long such a member may be silent.'),
  'group.consumer.min.session.timeout.ms': fixed(int(1), '45000', 'The least that a group may set.'),
  'group.consumer.max.session.timeout.ms': fixed(int(1), '60000', 'The most.'),
  'group.consumer.assignment.interval.ms': fixed(
    int(0),
    '1000',
    "The least time between a group's assignments.",
  ),
  'group.consumer.min.assignment.interval.ms': fixed(int(0), '0', 'The least that a group may set.'),
  'group.consumer.max.assignment.interval.ms': fixed(int(0), '15000', 'The most.'),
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
};

/** Each group config, with the broker's keys for its default and its bounds. */
export const GROUP_KEYS = {
  'consumer.assignment.interval.ms': bounded('assignment.interval.ms'),
  'consumer.heartbeat.interval.ms': bounded('heartbeat.interval.ms'),
  'consumer.session.timeout.ms': bounded('session.timeout.ms'),
};

export type GroupKey = keyof typeof GROUP_KEYS;

export function isGroupKey(key: string): key is GroupKey {
  return Object.hasOwn(GROUP_KEYS, key);
}

function bounded<const Name extends string>(name: Name) {
  return {
    synonym: `group.consumer.${name}`,
    min: `group.consumer.min.${name}`,
    max: `group.consumer.max.${name}`,
  } as const;
}
