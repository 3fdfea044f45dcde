import type { Broker, Cluster } from '@odradek/cluster';
import { UserError } from '@odradek/platform';

/** Enough for an election that waits for ZooKeeper's session timeout. */
const CONTROLLER_TIMEOUT_MS = 30_000;

export function findController(cluster: Cluster): Promise<Broker> {
  if (!cluster.brokers.some(({ state }) => state === 'running' || state === 'starting')) {
    throw new UserError('There is no controller, because no broker is running.');
  }
  return cluster.controller({ timeoutMs: CONTROLLER_TIMEOUT_MS });
}
