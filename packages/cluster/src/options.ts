import { isIPv6 } from 'node:net';
import { LOG_LEVELS, UserError } from '@odradek/platform';
import type { BrokerOptions, ClusterOptions, Properties, TopicOptions } from './api.ts';
import {
  checkBoolean,
  checkChoice,
  checkFields,
  checkInteger,
  checkObject,
  checkText,
  refuse,
  type Check,
} from './checks.ts';
import { ADMIN } from './security/passwords.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;
export const MAX_PORT = 65_535;
const DEFAULT_BROKER_COUNT = 3;
const MAX_BROKER_COUNT = 100;
const MAX_LOG_DIRECTORY_COUNT = 100;

/** Properties that the cluster must decide, each with the option that steers it. */
const RESERVED_PROPERTIES = {
  'broker.id': 'ids count from 1',
  'node.id': 'ids count from 1',
  'log.dir': 'choose the data directory instead',
  'log.dirs': 'choose the data directory instead',
};

const checkPositive: Check = (name, value) => checkInteger(name, value, 1);
const checkLogDirectoryCount: Check = (name, value) => checkInteger(name, value, 1, MAX_LOG_DIRECTORY_COUNT);

function checkHost(name: string, value: unknown): void {
  if (typeof value === 'string' && (/^[\w.-]+$/.test(value) || isIPv6(value))) return;
  refuse(name, 'a host name or an IP address, without a port', value);
}

function checkProperties(name: string, value: unknown): asserts value is Properties {
  checkObject(name, value);
  for (const [key, setting] of Object.entries(value)) {
    if (!['string', 'number', 'boolean'].includes(typeof setting)) {
      refuse(`${name}['${key}']`, 'a string, a number or a boolean', setting);
    }
  }
}

function checkOverrides(name: string, value: unknown): void {
  checkProperties(name, value);
  for (const [key, advice] of Object.entries(RESERVED_PROPERTIES)) {
    if (key in value) throw new UserError(`${key} cannot be overridden: ${advice}.`);
  }
}

export function checkBrokerOptions(name: string, value: unknown): void {
  const checks: Record<keyof BrokerOptions, Check> = {
    rack: checkText,
    logDirectories: checkLogDirectoryCount,
    overrides: checkOverrides,
  };
  checkFields(name, value, checks);
}

function checkBrokers(name: string, value: unknown): void {
  if (!Array.isArray(value)) {
    checkInteger(name, value, 1, MAX_BROKER_COUNT);
    return;
  }
  checkInteger(`${name}.length`, value.length, 1, MAX_BROKER_COUNT);
  value.forEach((broker, index) => checkBrokerOptions(`${name}[${index}]`, broker));
}

function checkTopics(name: string, value: unknown): void {
  if (!Array.isArray(value)) refuse(name, 'an array', value);
  const checks: Record<keyof TopicOptions, Check> = {
    name: checkText,
    partitions: checkPositive,
    replicationFactor: (field, factor) => checkInteger(field, factor, 1, MAX_BROKER_COUNT),
    configs: checkProperties,
  };
  const names = new Set<string>();
  value.forEach((topic: TopicOptions, index) => {
    checkFields(`${name}[${index}]`, topic, checks);
    checkText(`${name}[${index}].name`, topic.name);
    if (names.has(topic.name)) throw new UserError(`Topic ${topic.name} is declared twice.`);
    names.add(topic.name);
  });
}

/** Unlike the other checks, this never quotes a value: it may be a password. */
function checkSasl(name: string, value: unknown): void {
  const isRecord = (each: unknown): each is Record<string, unknown> =>
    typeof each === 'object' && each !== null && !Array.isArray(each);
  const isPrintable = (text: unknown): boolean => typeof text === 'string' && /^\P{Cc}+$/u.test(text);
  if (!isRecord(value) || !isRecord(value.users) || Object.keys(value.users).length === 0) {
    throw new UserError(`${name} must give passwords by user name, such as { users: { alice: 'secret' } }.`);
  }
  checkFields(name, value, { users: () => undefined });
  for (const [user, password] of Object.entries(value.users)) {
    if (!isPrintable(user)) refuse("A user's name", 'text without control characters', user);
    if (user === ADMIN) throw new UserError(`The user ${ADMIN} is the cluster's own: choose another name.`);
    if (password !== null && !isPrintable(password)) {
      throw new UserError(
        `The password of ${user} must be a string that is not empty, without control characters.`,
      );
    }
  }
}

export function checkClusterOptions(options: ClusterOptions): void {
  const checks: Record<keyof ClusterOptions, Check> = {
    brokers: checkBrokers,
    topics: checkTopics,
    overrides: checkOverrides,
    logDirectories: checkLogDirectoryCount,
    failoverMode: (name, value) => checkChoice(name, value, ['fast', 'session-timeout']),
    zookeeper: checkText,
    port: (name, value) => checkInteger(name, value, 0, MAX_PORT),
    externalHost: checkHost,
    tls: checkBoolean,
    sasl: checkSasl,
    dataDirectory: checkText,
    logLevel: (name, value) => checkChoice(name, value, LOG_LEVELS),
    timeoutMs: checkPositive,
  };
  checkFields('options', options, checks);
  // The cluster would start, report and remember a ZooKeeper that no broker uses.
  if (options.overrides && 'zookeeper.connect' in options.overrides) {
    throw new UserError('zookeeper.connect cannot be overridden: give it as the zookeeper option instead.');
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

export function stringifyProperties(properties: Properties): Record<string, string> {
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, String(value)]));
}
