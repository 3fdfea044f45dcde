import { type Clock, sleep, UserError } from '@odradek/platform';
import { ANY_VERSION, type ZooKeeperClient } from '@odradek/zookeeper';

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
  const { connectionCount } = zookeeper;
  const isShutOut = (): boolean =>
    isWanted() && !zookeeper.isConnected && zookeeper.connectionCount === connectionCount;
  if (!isShutOut()) return false;
  let second: ZooKeeperClient;
  try {
    second = await openSession();
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
  if (isShutOut()) await sleep(clock, zookeeper.sessionTimeoutMs);
  // A write, since a cut link looks connected for a while, and a follower without a leader answers reads.
  const isServed = await second.multi([{ type: 'check', path: '/', version: ANY_VERSION }]).then(
    () => second.connectionCount === 1,
    () => false,
  );
  await second.close();
  return isServed && isShutOut();
}
