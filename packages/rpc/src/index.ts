export {
  dial,
  type DialOptions,
  formatEndpoint,
  type PeerEndpoint,
  type PeerRoute,
  routesTo,
} from './dial.ts';
export type { PeerCredentials, PeerIdentity } from './handshake.ts';
export { defineMethod, type Method, RpcError, type RpcFailure } from './method.ts';
export { RpcClient, type RpcClientOptions } from './rpc-client.ts';
export { RpcConnection } from './rpc-connection.ts';
export { RpcPeer } from './rpc-peer.ts';
export { RpcServer } from './rpc-server.ts';
export { ThreadRpc } from './thread-rpc.ts';
