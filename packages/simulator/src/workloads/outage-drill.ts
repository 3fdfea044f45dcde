import { isServedBy } from '../checkers/lease-checker.ts';
import { demand } from '../checkers/violation.ts';
import { SESSION_TIMEOUT_MS, type SimulatedCluster } from '../simulated-cluster.ts';
import type { Workload } from './workload.ts';

const OUTAGE_MS = 2 * SESSION_TIMEOUT_MS;
/** Time for the workloads' last calls, which under faults could take as long as healing. */
const PATIENCE_MS = 10_000;

/**
 * Among other faults nobody can say what must go on. So ZooKeeper alone is stopped, on a cluster that has healed:
 * every partition must be served and the work must end without it, and no broker may lose its registration.
 */
export async function drillOutage(cluster: SimulatedCluster, workload: Workload): Promise<void> {
  const { zookeeper, trace } = cluster.world;
  // What the faults set off may still be to come.
  await cluster.sleep(SESSION_TIMEOUT_MS);
  await cluster.untilAtRest();
  await workload.prepare();
  await cluster.untilHealthy();
  const registrations = (): string =>
    cluster.machines
      .map(({ brokerId }) => zookeeper.store.tree.stat(`/brokers/ids/${brokerId}`)?.czxid)
      .join();
  const before = registrations();

  trace.record('nemesis', 'fault', 'The drill begins: ZooKeeper stops');
  zookeeper.stop();
  const endMs = cluster.nowMs + OUTAGE_MS;
  await cluster.sleep(SESSION_TIMEOUT_MS);
  const work = workload.run(() => cluster.nowMs >= endMs).then(() => workload.verify());
  await cluster.within(PATIENCE_MS, `without ZooKeeper, ${workload.name}`, work);
  for (const { host, broker } of cluster.machines) {
    demand(broker?.isReady, () => `Without ZooKeeper, ${host} is not ready`);
    for (const { name: topic, partitions } of broker.metadataCache.topics()) {
      for (const { partition } of partitions.filter(({ leader }) => leader === broker.brokerId)) {
        demand(
          isServedBy(broker, { topic, partition }),
          () => `Without ZooKeeper, ${host} does not serve ${topic}-${partition}`,
        );
      }
    }
  }

  zookeeper.start();
  await cluster.sleep(OUTAGE_MS);
  demand(
    registrations() === before,
    () => `After an outage the broker epochs are ${registrations()}, and were ${before}`,
  );
}
