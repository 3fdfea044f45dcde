import { messageOf, type Port, type ThreadPlatform } from '@odradek/platform';
import { dial, type DialOptions, type RpcConnection, RpcError, ThreadRpc } from '@odradek/rpc';
import { areBatchesIntact } from '../batches.ts';
import { InterruptFetch, ReplicaFetch, type ReplicaFetchResponse, unpackData } from '../peer-messages.ts';
import { CloseLink, FetchOverLink, InterruptLink, OpenLink } from './fetcher-worker.ts';

/**
 * The body of a fetcher worker. It does what needs no log: the WebSocket to each leader, decoding and CRCs.
 * The bytes then move to the main thread, which owns the logs, without a copy.
 */
export function runFetcherThread(platform: ThreadPlatform, port: Port): void {
  const main = new ThreadRpc(platform, port);
  /** Undefined while it is being dialled. */
  const links = new Map<number, RpcConnection | undefined>();

  main.handle(OpenLink, async ({ linkId, dial: options }) => {
    links.set(linkId, undefined);
    const connection = await dialLeader(platform, options);
    if (links.has(linkId)) links.set(linkId, connection);
    else connection.close();
    return undefined;
  });
  main.handle(FetchOverLink, ([linkId, timeoutMs, request]) => {
    const connection = links.get(linkId);
    if (!connection) throw new RpcError('closed', 'The link was closed');
    return connection.request(ReplicaFetch, request, timeoutMs).then(withCorruptionMarked);
  });
  main.handle(InterruptLink, (linkId) => {
    links.get(linkId)?.notify(InterruptFetch, null);
    return undefined;
  });
  main.handle(CloseLink, (linkId) => {
    links.get(linkId)?.close();
    links.delete(linkId);
    return undefined;
  });
}

function dialLeader(platform: ThreadPlatform, options: DialOptions): Promise<RpcConnection> {
  return dial(platform, options).catch((error: unknown) => {
    throw new RpcError('closed', messageOf(error));
  });
}

function withCorruptionMarked(response: ReplicaFetchResponse): ReplicaFetchResponse {
  let { refusals } = response;
  for (const { slot, records, recordBytes } of unpackData(response)) {
    if (records.length !== recordBytes || !areBatchesIntact(records)) {
      refusals = [...(refusals ?? []), { slot, kind: 'corrupt' }];
    }
  }
  return { data: response.data, refusals, payload: compact(response.payload[0]) };
}

/** A small payload is a view of a larger pool, all of which would be cloned and then kept by the log. */
function compact(payload: Uint8Array | undefined): Uint8Array[] {
  if (!payload?.length) return [];
  return [payload.length * 2 < payload.buffer.byteLength ? new Uint8Array(payload) : payload];
}
