import type { Platform, Thread } from '@odradek/platform';
import { defineMethod, type DialOptions, RpcError, ThreadRpc } from '@odradek/rpc';
import { decodeAnswer, feedIdOf, type ReceivedAnswer } from '../fetch-encoding.ts';

// Between the main thread and a fetcher worker. A feed is the connection on which one leader's answers arrive.
// The worker passes them on as bytes.

/** Answered with the id of the session that the leader has opened. */
export const OpenFeed = defineMethod<{ readonly feedId: number; readonly dial: DialOptions }, number>(
  'OpenFeed',
);
export const CloseFeed = defineMethod<number>('CloseFeed');
export const FeedEnded = defineMethod<{ readonly feedId: number; readonly reason: string }>('FeedEnded');

export interface FeedListener {
  /** Its batches have had their CRCs checked. */
  onAnswer(answer: ReceivedAnswer): void;
  onEnd(reason: RpcError): void;
}

export interface Feed {
  readonly sessionId: Promise<number>;
  /** The listener hears nothing more. */
  close(): void;
}

/** The main thread's handle on one worker thread. Worker k runs fetcher k for every source broker. */
export class FetcherWorker {
  readonly #thread: Thread;
  readonly #rpc: ThreadRpc;
  readonly #listeners = new Map<number, FeedListener>();
  #nextFeedId = 0;
  #exitError: Error | undefined;

  constructor(platform: Platform, fetcherId: number) {
    this.#thread = platform.threads.spawn('fetcher', `fetcher-${fetcherId}`);
    this.#rpc = new ThreadRpc(platform, this.#thread);
    this.#rpc.handleBytes((answer) => this.#listeners.get(feedIdOf(answer))?.onAnswer(decodeAnswer(answer)));
    this.#rpc.handle(FeedEnded, ({ feedId, reason }) => {
      this.#listeners.get(feedId)?.onEnd(new RpcError('closed', reason));
      return undefined;
    });
    this.#rpc.onClose((reason) => {
      for (const listener of this.#listeners.values()) listener.onEnd(reason);
    });
    this.#thread.onExit((error) => {
      this.#exitError = error ?? new Error(`Fetcher worker ${fetcherId} has exited`);
      this.#rpc.close(this.#exitError.message);
    });
  }

  /** Undefined while it runs. */
  get exitError(): Error | undefined {
    return this.#exitError;
  }

  openFeed(dial: DialOptions, listener: FeedListener): Feed {
    const feedId = this.#nextFeedId++;
    this.#listeners.set(feedId, listener);
    return {
      sessionId: this.#rpc.request(OpenFeed, { feedId, dial }, Infinity),
      close: () => {
        this.#listeners.delete(feedId);
        this.#rpc.notify(CloseFeed, feedId);
      },
    };
  }

  terminate(): Promise<void> {
    return this.#thread.terminate();
  }
}
