import type { BrokerInfo } from '@odradek/metadata';
import { messageOf, NetworkError, type ThreadPlatform } from '@odradek/platform';
import { dial, type DialOptions, type Method, type RpcConnection, RpcError } from '@odradek/rpc';
import type { ReplicationContext } from './context.ts';

const DIAL_TIMEOUT_MS = 1000;

/** Rejects with an RpcError, whatever went wrong, so that the fetcher dials again. */
export function dialLeader(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
  return dial(platform, options).catch((error: unknown) => {
    throw new RpcError('closed', messageOf(error));
  });
}

/** One request to a broker's replication listener, on a connection of its own. Undefined if there is no answer. */
export async function askPeer<Request, Response>(
  { platform, credentials }: ReplicationContext,
  broker: BrokerInfo | undefined,
  method: Method<Request, Response>,
  request: Request,
  timeoutMs: number,
): Promise<Response | undefined> {
  if (!broker) return undefined;
  const { id: brokerId, incarnationId, replicationEndpoint: address } = broker;
  let connection: RpcConnection | undefined;
  try {
    connection = await dial(platform, {
      address,
      credentials,
      brokerId,
      incarnationId,
      timeoutMs: DIAL_TIMEOUT_MS,
    });
    return await connection.request(method, request, timeoutMs);
  } catch (error) {
    if (error instanceof RpcError || error instanceof NetworkError) return undefined;
    throw error;
  } finally {
    connection?.close();
  }
}
