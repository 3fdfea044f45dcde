import { type Address, formatAddress, type ThreadPlatform } from '@odradek/platform';
import type { PeerCredentials } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcConnection } from './rpc-connection.ts';

export interface DialOptions {
  readonly address: Address;
  readonly credentials: PeerCredentials;
  /** Who must answer. Anyone else gives an RpcError of 'wrong-peer'. */
  readonly brokerId: number;
  readonly incarnationId?: string;
  /** For connecting, and again for the handshake. */
  readonly timeoutMs: number;
}

/**
 * Rejects with a NetworkError if no WebSocket opens, and an RpcError if the handshake fails.
 * A paused process lets the WebSocket time out too, though its kernel accepts: `network.tcp.connect` tells.
 */
export async function dial(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
  const { address, credentials, timeoutMs } = options;
  const socket = await platform.network.webSocket.connect(address, timeoutMs);
  const connection = await RpcConnection.establish(platform, socket, 'dialer', credentials, timeoutMs);
  const { brokerId, incarnationId } = connection.peer;
  if (brokerId !== options.brokerId || incarnationId !== (options.incarnationId ?? incarnationId)) {
    connection.close();
    throw new RpcError(
      'wrong-peer',
      `Another process, broker ${brokerId}, answers at ${formatAddress(address)}`,
    );
  }
  return connection;
}
