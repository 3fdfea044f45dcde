// Each function says what is still amiss, or returns nothing.
import type { ZnodeDamage } from '../world/znode-damage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import {
  describePartition,
  storedController,
  storedPartitions,
  unreadableTopics,
} from './stored-metadata.ts';

/** Healthy: every broker serves the stored version, and every partition has a leader and a full ISR. */
export function whyUnhealthy(machines: readonly BrokerMachine[], tree: ZnodeDamage): string | undefined {
  const [damaged] = tree.paths;
  if (damaged !== undefined) return `${damaged} is still damaged`;
  const version = tree.stat('/metadata_version')?.version;
  for (const { host, broker } of machines) {
    if (!broker?.isReady) return `${host} is not ready`;
    const cache = broker.metadataCache;
    if (cache.version !== version)
      return `${host} has version ${cache.version}, and ZooKeeper ${version ?? 'none'}`;
    if (unreadableTopics(cache, tree).length > 0)
      return `${host} has a topic that the controller could not read`;
    if (cache.brokers.length < machines.length) return `${host} knows only ${cache.brokers.length} brokers`;
    if (cache.controllerId !== storedController(tree))
      return `${host} takes ${cache.controllerId} for the controller`;
    if (cache.broker(broker.brokerId)?.epoch !== tree.stat(`/brokers/ids/${broker.brokerId}`)?.czxid) {
      return `The controller has not handled the registration of ${host}`;
    }
  }
  const ailing = storedPartitions(tree).find(
    ({ leader, isr, replicas }) => leader < 0 || isr.length < replicas.length,
  );
  return ailing && describePartition(ailing);
}

/** At rest: healthy, with every reassignment and move finished, and every replica committed up to its leader's end. */
export function whyRestless(machines: readonly BrokerMachine[], tree: ZnodeDamage): string | undefined {
  const unhealthy = whyUnhealthy(machines, tree);
  if (unhealthy) return unhealthy;
  const hosted = new Map(
    machines.map(({ brokerId, broker }) => [brokerId, broker?.replicaManager.describe().replicas ?? []]),
  );
  for (const state of storedPartitions(tree)) {
    const name = `${state.topic}-${state.partition}`;
    if (state.addingReplicas.length + state.removingReplicas.length > 0)
      return `${name} is still being reassigned`;
    const replicaOn = (brokerId: number) =>
      hosted
        .get(brokerId)
        ?.find(({ topic, partition }) => topic === state.topic && partition === state.partition);
    const endOffset = replicaOn(state.leader)?.logEndOffset;
    for (const brokerId of state.replicas) {
      const replica = replicaOn(brokerId);
      if (!replica) return `Broker ${brokerId} has no log for ${name}`;
      if (replica.futureDirectory) return `Broker ${brokerId} is still moving ${name}`;
      if (replica.highWatermark !== endOffset || replica.logEndOffset !== endOffset) {
        return `${name} on broker ${brokerId} is at ${replica.highWatermark} of ${replica.logEndOffset}, and its leader at ${endOffset ?? 'none'}`;
      }
    }
  }
  return whyUnwritten(machines);
}

/** Stable: no replica, leader or follower, has a transaction open. */
export function whyUnstable(machines: readonly BrokerMachine[]): string | undefined {
  for (const { host, broker } of machines) {
    for (const { topic, partition, lastStableOffset, logEndOffset } of broker?.logManager.allLogs() ?? []) {
      if (lastStableOffset < logEndOffset)
        return `a transaction hangs: ${topic}-${partition} on ${host} is stable up to ${lastStableOffset} of ${logEndOffset}`;
    }
  }
  return undefined;
}

/** Files are read only up to the written end, which stands still while a moved log takes its place on disk. */
function whyUnwritten(machines: readonly BrokerMachine[]): string | undefined {
  for (const { host, broker } of machines) {
    for (const { topic, partition, writtenEndOffset, logEndOffset } of broker?.logManager.allLogs() ?? []) {
      if (writtenEndOffset < logEndOffset)
        return `${host} has written ${topic}-${partition} up to ${writtenEndOffset} of ${logEndOffset}`;
    }
  }
  return undefined;
}
