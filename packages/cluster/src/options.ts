import { isIPv6 } from 'node:net';
import * as v from 'valibot';
import { LOG_LEVELS, UserError } from '@odradek/platform';
import type { BrokerOptions, ClusterOptions, SaslOptions } from './api.ts';
import { InvalidInputError } from './failure.ts';
import { MAX_PORT } from './host/ports.ts';
import {
  anyText,
  checkInput,
  choice,
  dictionary,
  either,
  fields,
  flag,
  integer,
  isObject,
  list,
  optional,
  refuse,
  type Schema,
  text,
  withRule,
} from './schema.ts';
import { ADMIN } from './security/passwords.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_BROKER_COUNT = 3;
const MIN_TRACE_BYTES = 16 * 1024;
const MAX_BROKER_COUNT = 100;
const MAX_LOG_DIRECTORY_COUNT = 100;

/** Properties that the cluster must decide, each with the option that steers it. */
const RESERVED_PROPERTIES = {
  'broker.id': 'ids count from 1',
  'node.id': 'ids count from 1',
  'log.dir': 'choose the data directory instead',
  'log.dirs': 'choose the data directory instead',
};

const properties = dictionary(either([anyText(), v.number(), flag()], 'a string, a number or a boolean'));
const logDirectoryCount = integer(1, MAX_LOG_DIRECTORY_COUNT);
const brokerCount = integer(1, MAX_BROKER_COUNT);

const overrides = withRule(properties, (given) => {
  for (const [key, advice] of Object.entries(RESERVED_PROPERTIES)) {
    if (key in given) throw new InvalidInputError(`${key} cannot be overridden: ${advice}.`);
  }
});

export const brokerOptions = fields({
  rack: optional(text()),
  logDirectories: optional(logDirectoryCount, "How many it has. Default: the cluster's."),
  overrides: optional(overrides, "Broker properties, applied after the cluster's."),
});

export const traceOptions = fields({
  enabled: optional(flag(), 'Default: true.'),
  records: optional(flag(), 'Keeps the keys, values and headers of produced records. Default: false.'),
  maxBytes: optional(integer(MIN_TRACE_BYTES), 'About how much memory it may take. Default: 32 MiB.'),
});

export const topicOptions = withRule(
  fields({
    name: text(),
    partitions: optional(integer(1), "Default: the brokers' `num.partitions`."),
    replicationFactor: optional(brokerCount, "Default: the brokers' `default.replication.factor`."),
    configs: optional(properties, "Topic configs, under Kafka's names."),
    assignment: optional(
      list(list(integer(1))),
      "For each partition, its replicas' brokers, the leader first.",
    ),
  }),
  ({ name, assignment, partitions, replicationFactor }) => {
    if (assignment?.length === 0) throw new InvalidInputError(`The assignment of ${name} has no partition.`);
    if (assignment && (partitions ?? replicationFactor) !== undefined)
      throw new InvalidInputError(
        `${name} has an assignment, so it takes neither partitions nor replicationFactor.`,
      );
  },
);

const brokers = either(
  [
    brokerCount,
    withRule(list(brokerOptions), ({ length }) => checkInput(brokerCount, length, 'The number of brokers')),
  ],
  `a whole number from 1 to ${MAX_BROKER_COUNT}, or an array`,
);

const topics = withRule(list(topicOptions), (declared) => {
  const names = new Set<string>();
  for (const { name } of declared) {
    if (names.has(name)) throw new InvalidInputError(`Topic ${name} is declared twice.`);
    names.add(name);
  }
});

const host = v.custom<string>(
  (value) => typeof value === 'string' && (/^[\w.-]+$/.test(value) || isIPv6(value)),
  'a host name or an IP address, without a port',
);

/** Unlike a schema's message, this never quotes a value: it may be a password. */
function checkPasswords(value: unknown): void {
  const isPrintable = (each: unknown): boolean => typeof each === 'string' && /^\P{Cc}+$/u.test(each);
  if (isObject(value) && value.users === undefined && value.oauth !== undefined) return;
  if (!isObject(value) || !isObject(value.users) || Object.keys(value.users).length === 0) {
    throw new InvalidInputError(
      "sasl must give passwords by user name, such as { users: { alice: 'secret' } }, or oauth.",
    );
  }
  for (const [user, password] of Object.entries(value.users)) {
    if (!isPrintable(user)) refuse("A user's name", 'text without control characters', user);
    if (user === ADMIN)
      throw new InvalidInputError(`The user ${ADMIN} is the cluster's own: choose another name.`);
    if (password !== null && !isPrintable(password)) {
      throw new InvalidInputError(
        `The password of ${user} must be a string that is not empty, without control characters.`,
      );
    }
  }
}

const oauth = v.lazy((value) =>
  isObject(value)
    ? fields({ jwksUrl: text(), issuer: text(), audience: text() })
    : v.literal('unsigned', "'unsigned' or an object"),
);

const sasl = v.pipe(
  withRule(v.any(), checkPasswords),
  fields({ users: optional(v.any()), oauth: optional(oauth) }),
) as Schema<SaslOptions>;

const clusterOptions = fields({
  brokers: optional(brokers),
  topics: optional(topics),
  overrides: optional(overrides),
  logDirectories: optional(logDirectoryCount),
  failoverMode: optional(choice(['fast', 'session-timeout'])),
  zookeeper: optional(text()),
  port: optional(integer(0, MAX_PORT)),
  externalHost: optional(host),
  tls: optional(flag()),
  sasl: optional(sasl),
  dataDirectory: optional(text()),
  trace: optional(traceOptions),
  logLevel: optional(choice(LOG_LEVELS)),
  timeoutMs: optional(integer(1)),
} satisfies Record<keyof ClusterOptions, Schema>);

/** `name` stands for the options in a message. */
export function checkClusterOptions(options: unknown, name = 'options'): asserts options is ClusterOptions {
  checkInput(clusterOptions, options, name);
  // The cluster would start, report and remember a ZooKeeper that no broker uses.
  if (options.overrides && 'zookeeper.connect' in options.overrides) {
    throw new InvalidInputError(
      'zookeeper.connect cannot be overridden: give it as the zookeeper option instead.',
    );
  }
}

/** The options of each broker. `storedCount` brokers have data from an earlier run, and none may be left out. */
export function listBrokers({ brokers }: ClusterOptions, storedCount: number): readonly BrokerOptions[] {
  const wanted = brokers ?? (storedCount || DEFAULT_BROKER_COUNT);
  const list = typeof wanted === 'number' ? Array.from({ length: wanted }, () => ({})) : wanted;
  if (list.length < storedCount) {
    throw new UserError(
      `The data directory holds ${storedCount} brokers. Start at least as many, or choose another directory.`,
    );
  }
  return list;
}
