import type { Config } from '@odradek/metadata';
import { type Logger, UserError } from '@odradek/platform';
import { ConfigSource } from '@odradek/protocol';
import { readDigestCredentials } from '@odradek/zookeeper';
import { authorizerSettings } from './authorizer-settings.ts';
import { BrokerConfig } from './broker-config.ts';
import { BROKER_KEYS, isBrokerKey } from './broker-keys.ts';
import { GROUP_KEYS } from './group-keys.ts';
import { type ListenerPlan, planListeners } from './listeners.ts';
import { securityKeyOf } from './security-keys.ts';
import { suggestion } from './suggest.ts';
import { asksForNothing, groupOf, IGNORED_KEYS, LISTENER_PREFIX, REFUSED_KEYS } from './unsupported-keys.ts';
import { groupConfigProblem } from './validation.ts';
import { splitList, valueProblem } from './value-types.ts';

/** What a broker was started with, checked. */
export interface StaticConfig {
  readonly brokerId: number;
  readonly zookeeperConnect: string;
  readonly listeners: ListenerPlan;
  /** Without the keys that Kafka does not know either. */
  readonly properties: Config;
}

/** Throws a UserError for the first mistake, and warns of what it passes over. */
export function checkProperties(given: Config, logger: Logger): StaticConfig {
  refuseUnsupportedKeys(given);
  const entries = Object.entries(given).map(([key, text]) => [key, text.trim()] as const);

  const properties: Record<string, string> = {};
  const ignoredKeys: string[] = [];
  const unknownKeys: string[] = [];
  for (const [key, text] of entries) {
    if (securityKeyOf(key)) {
      // The listener that uses it checks it.
      if (key.endsWith('.password')) questionLiteral(key, text, logger, 'its value is not shown');
      if (text !== '') properties[key] = text;
    } else if (isBrokerKey(key)) {
      const { type } = BROKER_KEYS[key];
      const problem = valueProblem(key, type, text);
      if (problem) throw new UserError(problem);
      if (type.name !== 'password') questionLiteral(key, text, logger);
      if (text !== '') properties[key] = text;
    } else if (groupOf([...IGNORED_KEYS, ...REFUSED_KEYS], key)) {
      ignoredKeys.push(key);
      properties[key] = text;
    } else {
      unknownKeys.push(key);
    }
  }
  warnOfUnknown(unknownKeys, logger);
  if (ignoredKeys.length > 0)
    logger.info(`These Kafka settings have no effect here: ${ignoredKeys.join(', ')}`);

  const config = new BrokerConfig([{ source: ConfigSource.STATIC_BROKER_CONFIG, values: properties }]);
  checkRelations(config);
  logDirectoriesOf(properties);
  authorizerSettings(config);
  const brokerId = config.get('broker.id') ?? config.get('node.id');
  if (brokerId === undefined)
    throw new UserError(
      'broker.id is not set, and broker.id.generation.enable is off: give each broker a number of its own',
    );
  const zookeeperConnect = config.get('zookeeper.connect');
  if (zookeeperConnect === undefined) {
    throw new UserError(
      'zookeeper.connect is not set: give the host:port of a ZooKeeper, or use "odradek up"',
    );
  }
  properties['broker.id'] = properties['node.id'] = String(brokerId);
  return { brokerId, zookeeperConnect, listeners: planListeners(config, logger), properties };
}

/** A value whose lines are not joined turns into keys, and it may have been a private key or a password. */
function warnOfUnknown(keys: readonly string[], logger: Logger): void {
  const hasStrayPem = keys.some((key) => key.startsWith('-----'));
  const named = keys.filter((key) => !hasStrayPem && !/["'+/]/.test(key));
  for (const key of named)
    logger.warn(`Unknown setting ${key} is ignored${suggestion(key, Object.keys(BROKER_KEYS))}`);
  if (named.length < keys.length) {
    logger.warn(
      `Ignoring ${keys.length - named.length} line(s) that set nothing known. To continue a value, end its line with \\`,
    );
  }
}

export function refuseUnsupportedKeys(given: Config): void {
  for (const [key, text] of Object.entries(given)) refuseIfUnsupported(key, text.trim(), given);
}

function refuseIfUnsupported(key: string, text: string, given: Config): void {
  const group = groupOf(REFUSED_KEYS, key);
  if (!group || asksForNothing(group, text) || Number(text) >= Number(brokerWideLimit(key, given))) return;
  throw new UserError(`${key} is not supported: ${group.reason}`);
}

/** A listener's limit adds nothing to the whole broker's unless it is lower. */
function brokerWideLimit(listenerKey: string, given: Config): string | undefined {
  const key = listenerKey.replace(LISTENER_PREFIX, '');
  if (!isBrokerKey(key)) return undefined;
  const text = given[key]?.trim();
  return text === undefined || text === '' ? BROKER_KEYS[key].default : text;
}

/** Kafka takes quotes and trailing comments for part of a value. So does this, but it says so. */
function questionLiteral(key: string, text: string, logger: Logger, shown = text): void {
  if (!/^(["']).*\1$|\s#/.test(text)) return;
  logger.warn(`${key} is taken as typed, with its quotes or its comment: ${shown}`);
}

/** It needs no other property to be right. */
export function logDirectoriesOf(properties: Config): [string, ...string[]] {
  const given = [properties['log.dirs'], properties['log.dir']].find((text) => text?.trim());
  const paths = splitList(given ?? BROKER_KEYS['log.dir'].default);
  const [first, ...others] = paths;
  if (first === undefined) throw new UserError('log.dirs names no directory');
  // The data would land in a folder called ~ or ", under wherever the broker was started.
  const unexpanded = paths.find((path) => /^(?:["']|~(?:$|[/\\]))/.test(path));
  if (unexpanded !== undefined) {
    throw new UserError(
      `The log directory ${unexpanded} would be taken as typed: write it without quotes or ~`,
    );
  }
  return [first, ...others];
}

/** A value that is set must be one that a group could set. A default gives way to the bounds, as it is not always Kafka's. */
function checkGroupDefaults(config: BrokerConfig): void {
  const given = Object.entries(GROUP_KEYS).filter(([, { synonym }]) => config.settings(synonym).length > 1);
  const problem = groupConfigProblem(
    Object.fromEntries(given.map(([key, { synonym }]) => [key, String(config.get(synonym))])),
    config,
  );
  if (problem) throw new UserError(problem.replaceAll(/(?<!\.)(consumer|share|streams)\./g, 'group.$1.'));
}

function checkRelations(config: BrokerConfig): void {
  const [brokerId, nodeId] = [config.get('broker.id'), config.get('node.id')];
  if (brokerId !== undefined && nodeId !== undefined && brokerId !== nodeId) {
    throw new UserError(
      `broker.id (${brokerId}) and node.id (${nodeId}) name the same thing, and must agree`,
    );
  }
  const credentials = readDigestCredentials((key) => config.get(key));
  if (config.get('zookeeper.set.acl') && !credentials) {
    throw new UserError('zookeeper.set.acl needs zookeeper.digest.username and zookeeper.digest.password');
  }
  if (/[^!-~]/.test(config.get('cluster.id') ?? ''))
    throw new UserError('cluster.id goes in meta.properties, so it must be ASCII without spaces');
  if (/[^!-~]/.test(config.get('http.token') ?? ''))
    throw new UserError('http.token goes in an HTTP header, so it must be ASCII without spaces');
  const ordered = [
    ['replica.fetch.wait.max.ms', 'replica.lag.time.max.ms'],
    ['replica.fetch.wait.max.ms', 'replica.socket.timeout.ms'],
    ['group.min.session.timeout.ms', 'group.max.session.timeout.ms'],
    ['log.cleaner.min.compaction.lag.ms', 'log.cleaner.max.compaction.lag.ms'],
    ...Object.values(GROUP_KEYS).flatMap(({ min, max }) => (min ? [[min, max] as const] : [])),
  ] as const;
  for (const [lesser, greater] of ordered) {
    if (config.get(lesser) > config.get(greater)) {
      throw new UserError(
        `${lesser} (${config.get(lesser)}) must not exceed ${greater} (${config.get(greater)})`,
      );
    }
  }
  checkGroupDefaults(config);
}
