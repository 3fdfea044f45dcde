// From a node's properties, in ZooKeeper mode or KRaft's, to what its process runs.
import { join } from 'node:path';
import {
  BROKER_KEYS,
  isLoopback,
  isWildcard,
  logDirectoriesOf,
  parseListeners,
  parseProtocolMap,
  refuseUnsupportedKeys,
  splitList,
  toBind,
} from '@odradek/broker';
import type { Config } from '@odradek/metadata';
import { type Address, formatAddress, UserError } from '@odradek/platform';
import { needsZooKeeper, QUORUM_KEYS, readRoles, readSoleVoter, type Roles, type Voter } from './quorum.ts';

/** Under zookeeper.set.acl a chroot is secured as it is created, which a server's root cannot be. */
const CHROOT = '/kafka';
const LOOPBACK = '127.0.0.1';
/** Kafka's default for initial.broker.registration.timeout.ms. */
const CONTROLLER_WAIT_MS = '60000';
/** They take effect here, so the broker must not report them as ignored. */
const NODE_KEYS = ['metadata.log.dir', 'initial.broker.registration.timeout.ms'];
const REPLICATION_FACTORS = [
  'default.replication.factor',
  'offsets.topic.replication.factor',
  'transaction.state.log.replication.factor',
];

export interface ZooKeeperPlan {
  readonly bind: Address;
  readonly directory: string;
}

export interface NodePlan {
  readonly isKraft: boolean;
  /** Undefined on a node that is only a controller. It lacks zookeeper.connect if the node hosts that. */
  readonly broker: Config | undefined;
  readonly zookeeper?: ZooKeeperPlan;
  /** Bound only for the health checks that dial it: the listener of a controller with nothing to do. */
  readonly idleListener?: Address | undefined;
  /** The node that hosts this broker's ZooKeeper, if another does. */
  readonly remoteController?: Address;
}

export function connectStringOf({ host, port }: Address): string {
  return formatAddress({ host: host === '' || isWildcard(host) ? LOOPBACK : host, port }) + CHROOT;
}

export async function planNode(
  given: Config,
  isThisMachine: (host: string) => Promise<boolean>,
): Promise<NodePlan> {
  const properties = Object.fromEntries(Object.entries(given).filter(([, text]) => text.trim() !== ''));
  const roles = readRoles(properties);
  const broker = roles?.isBroker === false ? undefined : brokerProperties(given, roles);
  if (!roles) return { isKraft: false, broker };
  // KRaft's controller is the one that runs policies, so a broker's file need not name them.
  if (!broker) refuseUnsupportedKeys(properties);
  if (properties['zookeeper.connect'] !== undefined) {
    const listener = broker ? undefined : findControllerListener(properties);
    return { isKraft: true, broker, idleListener: listener && toBind(listener) };
  }

  const voter = readSoleVoter(properties);
  if (!roles.isController) return planBrokerOnly(properties, broker, voter);

  const listener = findControllerListener(properties);
  if (!listener) {
    throw new UserError(
      'A controller needs a listener that is in both controller.listener.names and listeners, such as CONTROLLER://:9093',
    );
  }
  if (voter) await checkIsVoter(properties, voter, listener, isThisMachine);
  const isLone = broker !== undefined && !expectsOtherBrokers(properties, voter);
  if (!isLone) checkSharedLink(properties, broker);
  const { host, port } = toBind(listener);
  const [metadataDirectory] = logDirectoriesOf({
    ...properties,
    ...(properties['metadata.log.dir'] !== undefined && { 'log.dirs': properties['metadata.log.dir'] }),
  });
  return {
    isKraft: true,
    broker,
    zookeeper: {
      bind: { host: isLone && !isLoopback(host) ? LOOPBACK : host, port },
      directory: join(metadataDirectory, 'zookeeper'),
    },
  };
}

function planBrokerOnly(properties: Config, broker: Config | undefined, voter: Voter | undefined): NodePlan {
  if (!voter) {
    throw new UserError(
      'With process.roles=broker, set controller.quorum.voters, controller.quorum.bootstrap.servers or zookeeper.connect',
    );
  }
  if (voter.id === nodeIdOf(properties)) {
    throw new UserError(
      `controller.quorum.voters names this node, ${voter.id}, whose process.roles lacks controller`,
    );
  }
  checkSharedLink(properties, broker);
  return {
    isKraft: true,
    remoteController: voter.address,
    broker: {
      ...broker,
      'zookeeper.connect': connectStringOf(voter.address),
      'zookeeper.connection.timeout.ms':
        properties['zookeeper.connection.timeout.ms'] ??
        properties['initial.broker.registration.timeout.ms'] ??
        CONTROLLER_WAIT_MS,
    },
  };
}

const nodeIdOf = (properties: Config): number => Number(properties['node.id'] ?? properties['broker.id']);

const controllerListenerNames = (properties: Config): string[] =>
  splitList((properties['controller.listener.names'] ?? '').toUpperCase());

/** Without KRaft's keys and its listeners. As in Kafka, only a KRaft node is told its cluster's id. */
function brokerProperties(given: Config, roles: Roles | undefined): Config {
  const names = controllerListenerNames(given);
  const isForBroker = (item: string): boolean => !names.includes(item.replace(/:.*/s, '').toUpperCase());
  const dropped = [...QUORUM_KEYS, ...(roles ? NODE_KEYS : ['cluster.id'])];
  const properties = Object.fromEntries(Object.entries(given).filter(([key]) => !dropped.includes(key)));
  for (const key of ['listeners', 'advertised.listeners']) {
    const items = splitList(given[key] ?? '');
    if (items.every(isForBroker)) continue;
    properties[key] = items.filter(isForBroker).join(',');
    if (key === 'listeners' && properties[key] === '')
      throw new UserError('A broker needs a listener that is not in controller.listener.names');
  }
  return properties;
}

function findControllerListener(properties: Config): Address | undefined {
  const [name] = controllerListenerNames(properties);
  const { listeners } = properties;
  return name === undefined || listeners === undefined
    ? undefined
    : parseListeners('listeners', listeners).get(name);
}

/** A controller that took another's address for its own would found a second cluster. */
async function checkIsVoter(
  properties: Config,
  { id, address }: Voter,
  listener: Address,
  isThisMachine: (host: string) => Promise<boolean>,
): Promise<void> {
  const nodeId = nodeIdOf(properties);
  if (id !== undefined) {
    if (id === nodeId) return;
    const own = Number.isNaN(nodeId) ? 'is not set' : `is ${nodeId}`;
    throw new UserError(
      `controller.quorum.voters names only node ${id}, but this controller's node.id ${own}`,
    );
  }
  const advertisedText = properties['advertised.listeners'];
  const advertised = advertisedText
    ? [...parseListeners('advertised.listeners', advertisedText).values()]
    : [];
  const own = [listener, ...advertised];
  const isOwnPort = own.some(({ port }) => port === address.port);
  if (isOwnPort && (own.some(({ host }) => host === address.host) || (await isThisMachine(address.host))))
    return;
  throw needsZooKeeper(
    `controller.quorum.bootstrap.servers names ${formatAddress(address)}, which seems to be another controller ` +
      `(if it is this one, set controller.quorum.voters=${nodeId}@${formatAddress(address)})`,
  );
}

/** A combined node's file does not name the other brokers. But no lone node could keep two replicas. */
function expectsOtherBrokers(properties: Config, voter: Voter | undefined): boolean {
  const isReplicated = REPLICATION_FACTORS.some((key) => Number(properties[key]) > 1);
  return isReplicated && voter !== undefined && !isLoopback(voter.address.host);
}

/** ZooKeeper's protocol crosses the network here, and must not be a way around the cluster's security. */
function checkSharedLink(properties: Config, broker: Config | undefined): void {
  const protocols = parseProtocolMap(properties['listener.security.protocol.map'] ?? '');
  const securedProtocolOf = (name: string): string | undefined =>
    /^(?:SSL|SASL_.*)$/.exec(protocols.get(name) ?? name)?.[0];
  const [name = ''] = controllerListenerNames(properties);
  const protocol = securedProtocolOf(name);
  if (protocol) {
    throw new UserError(
      `The controller listener, ${name}, has ${protocol}, but the embedded ZooKeeper behind it has neither TLS nor SASL. ` +
        `Put ${name}:PLAINTEXT in listener.security.protocol.map on every node, and keep its port on a private network.`,
    );
  }
  if (!broker || properties['zookeeper.set.acl']?.trim().toLowerCase() === 'true') return;
  const listeners = broker.listeners?.trim() ? broker.listeners : BROKER_KEYS.listeners.default;
  const names = [...parseListeners('listeners', listeners).keys()];
  if (properties['authorizer.class.name'] === undefined && !names.some(securedProtocolOf)) return;
  throw new UserError(
    [
      'This broker has TLS, SASL or ACLs, but anyone who reaches the controller listener could change its users and ACLs.',
      'Add these to every broker, with one long random password:',
      '    zookeeper.set.acl=true',
      '    zookeeper.digest.username=brokers',
      '    zookeeper.digest.password=PASSWORD',
      'In a compose file they are KAFKA_ZOOKEEPER_SET_ACL, KAFKA_ZOOKEEPER_DIGEST_USERNAME and KAFKA_ZOOKEEPER_DIGEST_PASSWORD.',
    ].join('\n'),
  );
}
