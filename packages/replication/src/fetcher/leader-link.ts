import { deferred, type Deferred, type ThreadPlatform, type Timer, toError } from '@odradek/platform';
import { type DialOptions, type RpcConnection, RpcError } from '@odradek/rpc';
import { encodeFetch, type ReceivedAnswer } from '../fetch-encoding.ts';
import { InterruptFetch, JoinFetchSession, type ReplicaFetchRequest } from '../peer-messages.ts';
import { dialLeader } from '../peer-requests.ts';
import type { Feed, FetcherWorker } from './fetcher-worker.ts';

/**
 * A fetch session's two connections to a leader. Answers arrive through the worker, which checks their records.
 * Fetches leave from this thread, since a producer waits for each, and would else wait for the worker to wake.
 * Failures are RpcErrors, and each ends both connections.
 */
export class LeaderLink {
  readonly #platform: ThreadPlatform;
  readonly #feed: Feed;
  readonly #opened: Deferred<void> = deferred();
  #connection: RpcConnection | undefined;
  #answer: Deferred<ReceivedAnswer> | undefined;
  #timer: Timer | undefined;
  #failure: Error | undefined;

  constructor(platform: ThreadPlatform, worker: FetcherWorker, options: DialOptions) {
    this.#platform = platform;
    this.#feed = worker.openFeed(options, {
      onAnswer: (answer) => this.#answer?.resolve(answer),
      onEnd: (reason) => this.#fail(reason),
    });
    Promise.all([this.#feed.sessionId, this.#dial(options)]).then(
      ([sessionId, connection]) => {
        connection.notify(JoinFetchSession, sessionId);
        this.#opened.resolve();
      },
      (error: unknown) => this.#fail(toError(error)),
    );
  }

  get opened(): Promise<void> {
    return this.#opened.promise;
  }

  /** One at a time, once it has opened. */
  fetch(request: ReplicaFetchRequest, timeoutMs: number): Promise<ReceivedAnswer> {
    if (this.#failure) return Promise.reject(this.#failure);
    const answer = (this.#answer = deferred());
    this.#connection?.sendBytes(encodeFetch(request));
    this.#timer?.cancel();
    this.#timer = this.#platform.clock.schedule(timeoutMs, () =>
      this.#fail(new RpcError('timeout', `A fetch timed out after ${timeoutMs} ms`)),
    );
    return answer.promise;
  }

  interrupt(): void {
    this.#connection?.notify(InterruptFetch, null);
  }

  /** Rejects whatever is under way. */
  close(): void {
    this.#fail(new RpcError('closed', 'The link was closed'));
  }

  async #dial(options: DialOptions): Promise<RpcConnection> {
    const connection = (this.#connection = await dialLeader(this.#platform, options));
    connection.onClose((reason) => this.#fail(reason));
    if (this.#failure) connection.close();
    return connection;
  }

  #fail(failure: Error): void {
    if (this.#failure) return;
    this.#failure = failure;
    this.#timer?.cancel();
    this.#feed.close();
    this.#connection?.close();
    this.#opened.reject(failure);
    this.#answer?.reject(failure);
  }
}
