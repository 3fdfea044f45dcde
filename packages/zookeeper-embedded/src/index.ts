export { EmbeddedZooKeeper } from './server/embedded-zookeeper.ts';
export type { Watcher } from './store/watch-table.ts';
export { ZnodeStore } from './store/znode-store.ts';
