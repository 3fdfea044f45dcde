import { deferred, nodeClock, nodeDisk, nodeNetwork, nodeRandom } from '@odradek/platform';
import { EmbeddedZooKeeper } from '@odradek/zookeeper-embedded';
import type { Backend, HostOrder } from '../host/host-protocol.ts';
import { explainListenError } from './server-port.ts';

export function embeddedBackend(order: HostOrder, onWarning: (message: string) => void): Backend {
  const platform = { clock: nodeClock, random: nodeRandom, disk: nodeDisk, network: nodeNetwork };
  const ended = deferred<string>();
  let starting: Promise<EmbeddedZooKeeper> | undefined;
  return {
    ended: ended.promise,
    async start() {
      starting = EmbeddedZooKeeper.start(platform, { ...order, onWarning });
      const server = await starting.catch((error: unknown) => explainListenError(error, order.port));
      void server.failure.then(({ message }) => {
        onWarning(`The embedded ZooKeeper has stopped: ${message}`);
        ended.resolve(message);
      });
      return server.address.port;
    },
    async kill() {
      const server = await starting?.catch(() => undefined);
      await server?.close();
    },
  };
}
