import { type Clock, sleep, UserError } from '@odradek/platform';
import type { ZooKeeperClient } from '@odradek/zookeeper';

/**
 * A ZooKeeper that was wiped or restored hangs up on a client that has seen later writes, just as one without a
 * quorum does, and never says that the session has expired. Only a second session tells the two apart: it stays
 * connected for a whole timeout while the first cannot connect at all.
 */
export async function isSessionForgotten(
  clock: Clock,
  zookeeper: ZooKeeperClient,
  openSession: () => Promise<ZooKeeperClient>,
  isWanted: () => boolean,
): Promise<boolean> {
  await sleep(clock, zookeeper.sessionTimeoutMs);
  if (!isWanted()) return false;
  let second: ZooKeeperClient;
  try {
    second = await openSession();
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
  const { connectionCount } = zookeeper;
  if (isWanted()) await sleep(clock, zookeeper.sessionTimeoutMs);
  const isServed = second.isConnected && second.connectionCount === 1;
  await second.close();
  return isServed && isWanted() && !zookeeper.isConnected && zookeeper.connectionCount === connectionCount;
}
