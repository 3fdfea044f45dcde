// Loaded on demand, since a main thread has no other use for ZooKeeper's client.
import { type ClusterSettings, obtainBrokerId } from '@odradek/controller';
import type { ThreadPlatform } from '@odradek/platform';
import { createNodeZooKeeperConnector } from '@odradek/zookeeper';

export function newBrokerId(
  platform: ThreadPlatform,
  settings: ClusterSettings,
  maxReservedId: number,
): Promise<number> {
  return obtainBrokerId(platform, createNodeZooKeeperConnector(), settings, maxReservedId);
}
