import { formatAddress, messageOf, nodeClock, sleep, UserError } from '@odradek/platform';
import {
  decodeBrokerRegistration,
  parseConnectString,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { connectToZooKeeper } from '../commands/admin/common/zookeeper.ts';

const BACKOFF_MS = 250;

/** Repeats `read`, each time in a new session, until it succeeds or `waitMs` are over. */
export async function waitForZooKeeper<T>(
  connectString: string,
  waitMs: number,
  read: (zookeeper: ZooKeeperClient, chroot: string) => Promise<T>,
): Promise<T> {
  // Given the chroot, the client would create it.
  const { servers, chroot } = parseConnectString(connectString);
  const deadlineMs = nodeClock.monotonicMs() + waitMs;
  for (;;) {
    let zookeeper: ZooKeeperClient | undefined;
    try {
      zookeeper = await connectToZooKeeper(servers.map(formatAddress).join(','));
      return await read(zookeeper, chroot);
    } catch (error) {
      if (nodeClock.monotonicMs() >= deadlineMs) throw new UserError(messageOf(error), { cause: error });
    } finally {
      await zookeeper?.close();
    }
    await sleep(nodeClock, BACKOFF_MS);
  }
}

/** The addresses of the plaintext listeners, once `count` brokers have registered. */
export async function findBrokers(connectString: string, count: number, waitMs: number): Promise<string[]> {
  const listeners = await waitForZooKeeper(connectString, waitMs, async (zookeeper, chroot) => {
    const ids = ((await zookeeper.getChildren(chroot + ZnodePath.brokerIds)) ?? []).map(Number);
    const found = await Promise.all(
      ids.map(async (id) => {
        const znode = await zookeeper.getData(chroot + ZnodePath.broker(id));
        return znode && decodeBrokerRegistration(id, znode);
      }),
    );
    const brokers = found.filter((broker) => broker !== undefined);
    if (brokers.length < count)
      throw new UserError(`Expected ${count} brokers in ${connectString} but found only ${brokers.length}`);
    return brokers.flatMap((broker) => broker.listeners);
  });
  const addresses = listeners
    .filter(({ securityProtocol }) => securityProtocol === 'PLAINTEXT')
    .map(formatAddress);
  if (addresses.length > 0) return addresses;
  throw new UserError(
    'No broker has a plaintext listener: give --bootstrap-server and --command-config in place of ZooKeeper',
  );
}
