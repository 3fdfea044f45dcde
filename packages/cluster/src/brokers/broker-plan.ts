import { formatAddress, UserError } from '@odradek/platform';
import type { BrokerOptions, ClusterOptions, Properties } from '../api.ts';
import type { DataDirectory } from '../host/data-directory.ts';
import { LOOPBACK, MAX_PORT, type PortReservations } from '../host/ports.ts';
import { type ClusterSecurity, protocolOf } from '../security/cluster-security.ts';
import { EXTERNAL_LISTENER } from './commands.ts';

/** Confluent's convention: 9092 for one side, 29092 for the other. */
const EXTERNAL_PORT_OFFSET = 20_000;

/** What stays the same from one run of a broker to the next. */
export interface BrokerPlan {
  readonly id: number;
  /** All but `zookeeper.connect`, which is not known until ZooKeeper has started. */
  readonly properties: Readonly<Record<string, string>>;
  /** Where the other brokers dial it. */
  readonly peerPorts: readonly number[];
  readonly logDirectories: readonly string[];
  readonly logFile: string;
}

export interface PlanContext {
  readonly options: ClusterOptions;
  /** At the cluster's start: a broker that is added later must have the same defaults as the others. */
  readonly brokerCount: number;
  readonly dataDirectory: DataDirectory;
  readonly ports: PortReservations;
  readonly security?: ClusterSecurity | undefined;
}

/** Kafka's defaults suit neither a small cluster nor somebody who is watching. */
export function localDefaults(brokerCount: number): Properties {
  const replicationFactor = Math.min(brokerCount, 3);
  return {
    'default.replication.factor': replicationFactor,
    'min.insync.replicas': Math.max(replicationFactor - 1, 1),
    'offsets.topic.num.partitions': 6,
    ...quickGroups('consumer'),
    ...quickGroups('share'),
    ...quickGroups('streams'),
    'group.share.min.record.lock.duration.ms': 1000,
    'share.coordinator.state.topic.num.partitions': 6,
    'replica.lag.time.max.ms': 10_000,
    'leader.imbalance.check.interval.seconds': 10,
  };
}

function quickGroups(type: string): Properties {
  return {
    [`group.${type}.heartbeat.interval.ms`]: 200,
    [`group.${type}.min.heartbeat.interval.ms`]: 10,
    [`group.${type}.min.session.timeout.ms`]: 1000,
    [`group.${type}.assignment.interval.ms`]: 0,
  };
}

function stringifyProperties(properties: Properties): Record<string, string> {
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, String(value)]));
}

async function planListeners(id: number, { options, ports }: PlanContext): Promise<Properties> {
  const choosePort = async (offset: number): Promise<number> => {
    if (!options.port) return ports.reserve();
    const port = options.port + offset + id - 1;
    if (port > MAX_PORT) {
      throw new UserError(`Broker ${id} would need port ${port}, above ${MAX_PORT}: choose a lower port.`);
    }
    return port;
  };
  const protocol = protocolOf(options);
  const local = `${protocol}://${LOOPBACK}:${await choosePort(0)}`;
  if (options.externalHost === undefined) return { listeners: local };

  const port = await choosePort(EXTERNAL_PORT_OFFSET);
  const advertised = formatAddress({ host: options.externalHost, port });
  return {
    listeners: `${local},${EXTERNAL_LISTENER}://0.0.0.0:${port}`,
    'advertised.listeners': `${local},${EXTERNAL_LISTENER}://${advertised}`,
    'listener.security.protocol.map': `${protocol}:${protocol},${EXTERNAL_LISTENER}:${protocol}`,
    'inter.broker.listener.name': protocol,
  };
}

export async function planBroker(
  id: number,
  broker: BrokerOptions,
  context: PlanContext,
): Promise<BrokerPlan> {
  const { options, dataDirectory, ports, security } = context;
  const listenerNames = [
    protocolOf(options),
    ...(options.externalHost === undefined ? [] : [EXTERNAL_LISTENER]),
  ];
  const logDirectories = dataDirectory.logDirectories(
    id,
    broker.logDirectories ?? options.logDirectories ?? 1,
  );
  const merged = stringifyProperties({
    ...localDefaults(context.brokerCount),
    // Data that goes with the cluster need not outlast a loss of power.
    ...(dataDirectory.isTemporary && { 'log.flush.sole.replica.enable': false }),
    ...(await planListeners(id, context)),
    ...security?.brokerProperties(id, listenerNames),
    'broker.id': id,
    'log.dirs': logDirectories.join(','),
    'control.port': await ports.reserve(),
    'replication.port': await ports.reserve(),
    'http.listener': `${LOOPBACK}:${await ports.reserve()}`,
    ...(options.failoverMode && { 'failover.mode': options.failoverMode }),
    ...options.overrides,
    ...(broker.rack && { 'broker.rack': broker.rack }),
    ...broker.overrides,
  });
  const properties = security?.withSuperUser(merged) ?? merged;
  const peerPorts = [properties['control.port'], properties['replication.port']].map(Number);
  return { id, properties, peerPorts, logDirectories, logFile: dataDirectory.logFile(id) };
}
