import type { Platform, Thread } from '@odradek/platform';
import { defineMethod, type DialOptions, RpcError, ThreadRpc } from '@odradek/rpc';
import type { ReplicaFetchRequest, ReplicaFetchResponse } from '../peer-messages.ts';

// From the main thread to a fetcher worker. A link is one connection to one leader.
export const OpenLink = defineMethod<{ readonly linkId: number; readonly dial: DialOptions }>('OpenLink');
export const InterruptLink = defineMethod<number>('InterruptLink');
export const CloseLink = defineMethod<number>('CloseLink');

/** The answer's batches have had their CRCs checked, and its payload is in one piece. */
export const FetchOverLink = defineMethod<
  readonly [linkId: number, timeoutMs: number, request: ReplicaFetchRequest],
  ReplicaFetchResponse
>('FetchOverLink');

/** A connection to a leader that a worker holds. Failures are RpcErrors. */
export interface LeaderLink {
  readonly opened: Promise<unknown>;
  fetch(request: ReplicaFetchRequest, timeoutMs: number): Promise<ReplicaFetchResponse>;
  interrupt(): void;
  /** Rejects whatever is under way. */
  close(): void;
}

/** The main thread's handle on one worker thread. Worker k runs fetcher k for every source broker. */
export class FetcherWorker {
  readonly #thread: Thread;
  readonly #rpc: ThreadRpc;
  #nextLinkId = 0;
  #exitError: Error | undefined;

  constructor(platform: Platform, fetcherId: number) {
    this.#thread = platform.threads.spawn('fetcher', `fetcher-${fetcherId}`);
    this.#rpc = new ThreadRpc(platform, this.#thread);
    this.#thread.onExit((error) => {
      this.#exitError = error ?? new Error(`Fetcher worker ${fetcherId} has exited`);
      this.#rpc.close(this.#exitError.message);
    });
  }

  /** Undefined while it runs. */
  get exitError(): Error | undefined {
    return this.#exitError;
  }

  openLink(dial: DialOptions): LeaderLink {
    const linkId = this.#nextLinkId++;
    let abandon: (error: Error) => void;
    const opened = new Promise((resolve, reject) => {
      abandon = reject;
      this.#rpc.request(OpenLink, { linkId, dial }, Infinity).then(resolve, reject);
    });
    return {
      opened,
      fetch: (request, timeoutMs) => this.#rpc.request(FetchOverLink, [linkId, timeoutMs, request], Infinity),
      interrupt: () => this.#rpc.notify(InterruptLink, linkId),
      close: () => {
        abandon(new RpcError('closed', 'The link was closed'));
        this.#rpc.notify(CloseLink, linkId);
      },
    };
  }

  terminate(): Promise<void> {
    return this.#thread.terminate();
  }
}
