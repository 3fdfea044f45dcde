import {
  type Address,
  formatAddress,
  NetworkError,
  sleep,
  type Socket,
  type ThreadPlatform,
  TLS_FAILURE,
} from '@odradek/platform';
import type { PeerCredentials } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcConnection } from './rpc-connection.ts';

/** How long the advertised host is tried alone. */
const HEAD_START_MS = 100;

/** A broker says for itself whether it listens with TLS, so a cluster can turn TLS on one broker at a time. */
export interface PeerEndpoint extends Address {
  readonly usesTls?: true;
  /** Its machine's own addresses, in case `host` leads only to a port that a container has published. */
  readonly directHosts?: readonly string[];
}

/** One way to an endpoint. Whichever it is, the certificate must name the advertised host. */
export interface PeerRoute extends PeerEndpoint {
  readonly certifiedHost?: string;
}

/** The advertised host first. */
export function routesTo({ directHosts = [], ...advertised }: PeerRoute): [PeerRoute, ...PeerRoute[]] {
  return [
    advertised,
    ...directHosts.map((host) => ({ ...advertised, host, certifiedHost: advertised.host })),
  ];
}

export function formatEndpoint(endpoint: PeerEndpoint): string {
  return routesTo(endpoint).map(formatAddress).join(' or ');
}

export interface DialOptions {
  readonly address: PeerRoute;
  readonly credentials: PeerCredentials;
  /** Who must answer. Anyone else gives an RpcError of 'wrong-peer'. */
  readonly brokerId: number;
  readonly incarnationId?: string;
  /** For connecting, and again for the handshake. */
  readonly timeoutMs: number;
  /** Told which route led to the peer, if the address has several. */
  readonly onRoute?: (route: PeerRoute) => void;
}

/**
 * Rejects with a NetworkError if no WebSocket opens, and an RpcError if the handshake fails.
 * A paused process lets the WebSocket time out too, though its kernel accepts: `network.tcp.connect` tells.
 */
export function dial(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
  return options.address.directHosts ? dialAnyRoute(platform, options) : dialRoute(platform, options);
}

/** Guessing is safe, since the handshake proves who has answered. */
async function dialAnyRoute(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
  const [advertised, ...direct] = routesTo(options.address);
  let winner: RpcConnection | undefined;
  const attempt = async (address: PeerRoute): Promise<RpcConnection> => {
    const connection = await dialRoute(platform, { ...options, address });
    winner ??= connection;
    if (winner === connection) options.onRoute?.(address);
    else connection.close();
    return winner;
  };
  const first = attempt(advertised);
  const headStart = Promise.race([first.catch(() => undefined), sleep(platform.clock, HEAD_START_MS)]);
  const attempts = [first, ...direct.map((address) => headStart.then(() => winner ?? attempt(address)))];
  try {
    return await Promise.any(attempts);
  } catch (error) {
    const errors = (error as AggregateError).errors as unknown[];
    // Whoever got as far as a certificate or a secret was most likely the peer.
    const isTelling = (each: unknown): boolean =>
      each instanceof NetworkError
        ? each.code === TLS_FAILURE
        : each instanceof RpcError && each.failure === 'refused';
    throw errors.find(isTelling) ?? errors.at(-1);
  }
}

async function dialRoute(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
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
    return await network.webSocket.connect(address, timeoutMs, { tls, certifiedHost: address.certifiedHost });
  } catch (error) {
    if (!(error instanceof NetworkError) || error.code !== 'ECONNRESET') throw error;
    const message = `${error.message} (the peer is stopping, or does not trust this broker's certificate)`;
    throw new NetworkError(error.code, message, { cause: error });
  }
}
