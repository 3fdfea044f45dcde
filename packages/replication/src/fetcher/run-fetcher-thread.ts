import type { Port, ThreadPlatform } from '@odradek/platform';
import { type RpcConnection, ThreadRpc } from '@odradek/rpc';
import { areBatchesIntact } from '../batches.ts';
import {
  OpenFetchSession,
  ReplicaFetchAnswer,
  type ReplicaFetchResponse,
  unpackData,
} from '../peer-messages.ts';
import { dialLeader } from '../peer-requests.ts';
import { CloseFeed, FeedAnswer, FeedEnded, OpenFeed } from './fetcher-worker.ts';

/**
 * The body of a fetcher worker. It does what needs no log: the WebSocket that brings each leader's records,
 * decoding and CRCs. The bytes then move to the main thread, which owns the logs, without a copy.
 */
export function runFetcherThread(platform: ThreadPlatform, port: Port): void {
  const main = new ThreadRpc(platform, port);
  /** Undefined while it is being dialled. */
  const feeds = new Map<number, RpcConnection | undefined>();

  main.handle(OpenFeed, async ({ feedId, dial: options }) => {
    feeds.set(feedId, undefined);
    const connection = await dialLeader(platform, options);
    if (feeds.has(feedId)) feeds.set(feedId, connection);
    else connection.close();
    connection.handle(ReplicaFetchAnswer, (answer) => {
      const { data, payload } = answer;
      main.notify(FeedAnswer, { feedId, data, refusals: refusalsOf(answer), payload: compact(payload[0]) });
      return undefined;
    });
    connection.onClose(({ message }) => main.notify(FeedEnded, { feedId, reason: message }));
    return connection.request(OpenFetchSession, null, options.timeoutMs);
  });
  main.handle(CloseFeed, (feedId) => {
    feeds.get(feedId)?.close();
    feeds.delete(feedId);
    return undefined;
  });
}

/** The leader's own, and one for each slot whose records are corrupt. */
function refusalsOf(response: ReplicaFetchResponse): ReplicaFetchResponse['refusals'] {
  let { refusals } = response;
  for (const { slot, records, recordBytes } of unpackData(response)) {
    if (records.length !== recordBytes || !areBatchesIntact(records)) {
      refusals = [...(refusals ?? []), { slot, kind: 'corrupt' }];
    }
  }
  return refusals;
}

/** A small payload is a view of a larger pool, all of which would be cloned and then kept by the log. */
function compact(payload: Uint8Array | undefined): Uint8Array[] {
  if (!payload?.length) return [];
  return [payload.length * 2 < payload.buffer.byteLength ? new Uint8Array(payload) : payload];
}
