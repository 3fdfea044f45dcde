export { findInstallation } from './discovery/installation.ts';
export type { ZooKeeperProvider } from './provider.ts';
export { startZooKeeper, whyUnavailable, type ZooKeeperOptions } from './start-zookeeper.ts';
