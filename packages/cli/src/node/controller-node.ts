import { httpAddressOf } from '@odradek/broker';
import type { Config } from '@odradek/metadata';
import { type Address, binding, type ThreadPlatform } from '@odradek/platform';

const HEALTH_ANSWERS: Readonly<Record<string, string>> = { '/live': 'live', '/ready': 'ready' };
/** KRaft's controller decides by these. Here a broker does, so they count only in the brokers' settings. */
const DECIDING_KEYS = [
  'authorizer.class.name',
  'auto.leader.rebalance.enable',
  'default.replication.factor',
  'delete.topic.enable',
  'min.insync.replicas',
  'num.partitions',
  'unclean.leader.election.enable',
];

/** What a node that is no broker does beside hosting ZooKeeper: it answers health checks. Resolves with their address. */
export async function serveControllerNode(
  { network, logger }: ThreadPlatform,
  properties: Config,
  idleListener: Address | undefined,
): Promise<Address> {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
  const unread = DECIDING_KEYS.filter((key) => properties[key]?.trim());
  if (unread.length > 0)
    logger.warn(
      `This node is no broker, so these settings count only if the brokers have them too: ${unread.join(', ')}`,
    );
  if (idleListener) {
    await binding('the controller listener', idleListener, (address) =>
      network.tcp.listen(address, (socket) => socket.destroy()),
    );
  }
  const http = await binding('http.listener', httpAddressOf(properties['http.listener']), (address) =>
    network.serveHttp(address, ({ path }) => {
      const answer = HEALTH_ANSWERS[path];
      const body = `${answer ?? 'This node is no broker. Try /live or /ready'}\n`;
      return Promise.resolve({ status: answer ? 200 : 404, contentType: 'text/plain', body });
    }),
  );
  return http.address;
}
