import type { ClientPlatform } from '@odradek/client';
import { formatAddress, messageOf, nodeClock, nodeNetwork, sleep, UserError } from '@odradek/platform';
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

/**
 * The listeners of `protocol`, once `count` brokers have registered. Kafka 2's scripts needed only ZooKeeper, so a
 * file may advertise what this container cannot reach. The network then tries that port on the broker's own host.
 */
export async function findBrokers(
  connectString: string,
  protocol: string,
  count: number,
  waitMs: number,
): Promise<{ servers: string[]; network: ClientPlatform['network'] }> {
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
    return brokers.flatMap((broker) =>
      broker.listeners.map((listener) => ({
        ...listener,
        ownHost: broker.controlEndpoint.directHosts?.[0] ?? broker.controlEndpoint.host,
      })),
    );
  });
  const usable = listeners.filter(({ securityProtocol }) => securityProtocol === protocol);
  if (usable.length === 0)
    throw new UserError(
      `No broker has a ${protocol} listener: give a client's properties with the security.protocol of another`,
    );
  const ownHosts = new Map(usable.map((listener) => [formatAddress(listener), listener.ownHost]));
  const connect: typeof nodeNetwork.tcp.connect = (address, ...rest) =>
    nodeNetwork.tcp.connect(address, ...rest).catch((error: unknown) => {
      const host = ownHosts.get(formatAddress(address));
      if (host === undefined || host === address.host) throw error;
      return nodeNetwork.tcp.connect({ host, port: address.port }, ...rest);
    });
  return { servers: [...ownHosts.keys()], network: { tcp: { connect } } };
}
