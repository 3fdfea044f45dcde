import { createNodeThreadPlatform } from '@odradek/platform';
import { createNodeZooKeeperConnector, type DigestCredentials, ZooKeeperClient } from '@odradek/zookeeper';

const TIMEOUT_MS = 5000;

export function connectToZooKeeper(
  connectString: string,
  credentials?: DigestCredentials,
): Promise<ZooKeeperClient> {
  return ZooKeeperClient.connect(
    createNodeThreadPlatform({ level: 'silent', fields: {} }),
    createNodeZooKeeperConnector(),
    { connectString, sessionTimeoutMs: TIMEOUT_MS, connectionTimeoutMs: TIMEOUT_MS, credentials },
  );
}
