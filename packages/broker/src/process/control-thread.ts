import { runControlThread } from '@odradek/controller';
import { createNodeThreadPlatform, nodeParentThread, type ThreadPlatform } from '@odradek/platform';
import { createNodeZooKeeperConnector, type ZooKeeperConnector } from '@odradek/zookeeper';

export interface ControlThreadOptions {
  readonly wrapPlatform?: (platform: ThreadPlatform) => ThreadPlatform;
  readonly wrapConnector?: (connector: ZooKeeperConnector) => ZooKeeperConnector;
}

export function startControlThread({ wrapPlatform, wrapConnector }: ControlThreadOptions = {}): void {
  const { port, logger } = nodeParentThread();
  const platform = createNodeThreadPlatform(logger);
  const connector = createNodeZooKeeperConnector();
  runControlThread(wrapPlatform?.(platform) ?? platform, port, wrapConnector?.(connector) ?? connector);
}
