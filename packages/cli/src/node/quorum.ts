// What KRaft's keys say of a node's roles, and of the controllers of its cluster.
import { splitList } from '@odradek/broker';
import type { Config } from '@odradek/metadata';
import { type Address, parseAddress, UserError } from '@odradek/platform';

const VOTERS = 'controller.quorum.voters';
const BOOTSTRAP_SERVERS = 'controller.quorum.bootstrap.servers';

export const QUORUM_KEYS = ['process.roles', 'controller.listener.names', VOTERS, BOOTSTRAP_SERVERS];

export interface Roles {
  readonly isBroker: boolean;
  readonly isController: boolean;
}

export interface Voter {
  /** A bootstrap server has none. */
  readonly id: number | undefined;
  readonly address: Address;
}

/** Undefined in ZooKeeper mode. */
export function readRoles(properties: Config): Roles | undefined {
  const text = properties['process.roles'] ?? '';
  const roles = splitList(text);
  if (roles.length === 0) return undefined;
  if (roles.some((role) => role !== 'broker' && role !== 'controller')) {
    throw new UserError(`Invalid value "${text}" for process.roles: it must be broker, controller or both`);
  }
  return { isBroker: roles.includes('broker'), isController: roles.includes('controller') };
}

/** Undefined if no key names one. Several are refused: one embedded ZooKeeper would not outlast what they do. */
export function readSoleVoter(properties: Config): Voter | undefined {
  const key = splitList(properties[VOTERS] ?? '').length > 0 ? VOTERS : BOOTSTRAP_SERVERS;
  const voters = splitList(properties[key] ?? '').map((item) => parseVoter(key, item));
  if (voters.length > 1) throw needsZooKeeper(`${key} names ${voters.length} controllers`);
  return voters[0];
}

export function needsZooKeeper(finding: string): UserError {
  return new UserError(
    [
      `${finding}. Odradek has no KRaft quorum, so several controllers need a ZooKeeper. Add this to every node:`,
      '    zookeeper.connect=zookeeper:2181',
      'In a compose file, add this service:',
      '  zookeeper:',
      '    image: zookeeper:3.9',
      'and this to the environment of every Kafka node:',
      '      KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181',
      "If the brokers keep their logs in volumes, ZooKeeper's /data and /datalog need volumes too.",
    ].join('\n'),
  );
}

function parseVoter(key: string, item: string): Voter {
  const [, id, hostAndPort = ''] = /^(?:(\d+)@)?(.*)$/s.exec(item) ?? [];
  const address = parseAddress(hostAndPort);
  if (!address || (id === undefined) === (key === VOTERS)) {
    const form = key === VOTERS ? 'id@host:port' : 'host:port';
    throw new UserError(`Invalid value "${item}" in ${key}: it must be ${form}`);
  }
  return { id: id === undefined ? undefined : Number(id), address };
}
