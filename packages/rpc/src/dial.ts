import {
  type Address,
  formatAddress,
  NetworkError,
  type Socket,
  type ThreadPlatform,
  TLS_FAILURE,
} from '@odradek/platform';
import type { PeerCredentials } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcConnection } from './rpc-connection.ts';

/** A broker says for itself whether it listens with TLS, so a cluster can turn TLS on one broker at a time. */
export interface PeerEndpoint extends Address {
  readonly usesTls?: true;
}

export interface DialOptions {
  readonly address: PeerEndpoint;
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
  const socket = await openSocket(platform, options);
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

async function openSocket({ network }: ThreadPlatform, options: DialOptions): Promise<Socket> {
  const { address, credentials, timeoutMs } = options;
  if (!address.usesTls) return network.webSocket.connect(address, timeoutMs);
  const { tls } = credentials;
  if (!tls) {
    throw new NetworkError(
      TLS_FAILURE,
      `Broker ${options.brokerId} takes only TLS, and this broker has no SSL or SASL_SSL listener whose trust store it could use`,
    );
  }
  try {
    return await network.webSocket.connect(address, timeoutMs, { tls });
  } catch (error) {
    if (!(error instanceof NetworkError) || error.code !== 'ECONNRESET') throw error;
    const message = `${error.message} (the peer is stopping, or does not trust this broker's certificate)`;
    throw new NetworkError(error.code, message, { cause: error });
  }
}
