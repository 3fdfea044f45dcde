import { messageOf, type Port, type ThreadPlatform } from '@odradek/platform';
import { type RpcConnection, ThreadRpc } from '@odradek/rpc';
import { areBatchesIntact } from '../batches.ts';
import { decodeAnswer, encodeAnswer, stampFeedId } from '../fetch-encoding.ts';
import { OpenFetchSession, type SlotRefusal } from '../peer-messages.ts';
import { dialLeader } from '../peer-requests.ts';
import { CloseFeed, FeedEnded, OpenFeed } from './fetcher-worker.ts';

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
    connection.handleBytes((message) => {
      let answer: Buffer;
      try {
        answer = withCorruptionMarked(message);
      } catch (error) {
        connection.close(`The leader sent a malformed answer: ${messageOf(error)}`);
        return;
      }
      stampFeedId(answer, feedId);
      main.sendBytes(compact(answer));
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

/** Adds a refusal for each slot whose records are corrupt. */
function withCorruptionMarked(message: Buffer): Buffer {
  const { data, refusals = [] } = decodeAnswer(message);
  const corrupt = data.filter(({ records }) => !areBatchesIntact(records));
  if (corrupt.length === 0) return message;
  const marks = corrupt.map(({ slot }): SlotRefusal => ({ slot, kind: 'corrupt' }));
  const payload = data.map(({ records }) => records);
  return Buffer.concat(encodeAnswer({ data, refusals: [...refusals, ...marks], payload }));
}

/** A small message may be a view of a larger pool, all of which would be cloned. */
function compact(message: Uint8Array): Uint8Array {
  return message.length * 2 < message.buffer.byteLength ? new Uint8Array(message) : message;
}
