import { nodeClock, nodeRandom, silentLogger, UserError } from '@odradek/platform';
import type { ZooKeeperProvider } from './provider.ts';

const TIMEOUT_MS = 6000;

/** Checks that the ensemble answers, so that the user reads one error and not one from each broker. */
export async function useExternal(connectString: string): Promise<ZooKeeperProvider> {
  const { createNodeZooKeeperConnector, ZooKeeperClient } = await import('@odradek/zookeeper');
  const client = await ZooKeeperClient.connect(
    { clock: nodeClock, random: nodeRandom, logger: silentLogger },
    createNodeZooKeeperConnector(),
    { connectString, sessionTimeoutMs: TIMEOUT_MS, connectionTimeoutMs: TIMEOUT_MS },
  );
  await client.close();

  const refuse = (): Promise<void> =>
    Promise.reject(
      new UserError(`Odradek did not start the ZooKeeper at ${connectString}, and cannot control it`),
    );
  return {
    kind: 'external',
    connectString,
    passedOver: [],
    kill: refuse,
    start: refuse,
    close: () => Promise.resolve(),
  };
}
