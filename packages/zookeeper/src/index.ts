export { createNodeZooKeeperConnector } from './adapter/node-session.ts';
export type { Watch } from './client/watches.ts';
export { ZooKeeperClient, type ZooKeeperSettings } from './client/zookeeper-client.ts';
export { parseConnectString } from './connect-string.ts';
export * from './errors.ts';
export * from './layout/index.ts';
export { MAX_REQUEST_BYTES, operationBytes } from './request-size.ts';
export type * from './session.ts';
export * from './znode.ts';
