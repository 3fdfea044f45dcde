import { formatAddress, type ThreadPlatform, type Timer, toError } from '@odradek/platform';
import { dial, type DialOptions } from './dial.ts';
import { type Method, RpcError } from './method.ts';
import type { RpcConnection } from './rpc-connection.ts';

const MIN_BACKOFF_MS = 5;
const DEFAULT_MAX_BACKOFF_MS = 500;

export interface RpcClientOptions extends DialOptions {
  readonly maxBackoffMs?: number;
  /** For each new connection: the place to register handlers and `onClose`. */
  readonly onConnect?: (connection: RpcConnection) => void;
  readonly onDialFailure?: (error: Error) => void;
}

/** Keeps a connection to one peer: redials at once when it drops, then with a growing back-off. */
export class RpcClient {
  readonly #platform: ThreadPlatform;
  readonly #options: RpcClientOptions;
  readonly #waiters = new Set<(connection: RpcConnection | RpcError) => void>();
  #connection: RpcConnection | undefined;
  #redialTimer: Timer | undefined;
  #backoffMs = 0;
  #isClosed = false;

  constructor(platform: ThreadPlatform, options: RpcClientOptions) {
    this.#platform = platform;
    this.#options = options;
    this.#dial();
  }

  get connection(): RpcConnection | undefined {
    return this.#connection;
  }

  /** Waits for a connection if there is none. A request is sent at most once. */
  async request<Request, Response>(
    method: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<Response> {
    const { clock } = this.#platform;
    const deadlineMs = clock.monotonicMs() + timeoutMs;
    const connection = this.#connection ?? (await this.#nextConnection(timeoutMs));
    return connection.request(method, body, Math.ceil(deadlineMs - clock.monotonicMs()));
  }

  close(): void {
    this.#isClosed = true;
    this.#redialTimer?.cancel();
    this.#connection?.close();
    for (const waiter of this.#waiters) waiter(new RpcError('closed', 'The link was closed'));
  }

  #nextConnection(timeoutMs: number): Promise<RpcConnection> {
    if (this.#isClosed) return Promise.reject(new RpcError('closed', 'The link was closed'));
    return new Promise((resolve, reject) => {
      const waiter = (outcome: RpcConnection | RpcError): void => {
        this.#waiters.delete(waiter);
        timer.cancel();
        if (outcome instanceof RpcError) reject(outcome);
        else resolve(outcome);
      };
      const timer = this.#platform.clock.schedule(timeoutMs, () =>
        waiter(new RpcError('timeout', `Cannot reach ${formatAddress(this.#options.address)}`)),
      );
      this.#waiters.add(waiter);
    });
  }

  #dial(): void {
    dial(this.#platform, this.#options).then(
      (connection) => this.#adopt(connection),
      (error: unknown) => {
        if (!this.#isClosed) this.#options.onDialFailure?.(toError(error));
        this.#redial();
      },
    );
  }

  #adopt(connection: RpcConnection): void {
    if (this.#isClosed) {
      connection.close();
      return;
    }
    const { clock } = this.#platform;
    const connectedAtMs = clock.monotonicMs();
    this.#connection = connection;
    connection.onClose(() => {
      this.#connection = undefined;
      // A peer that accepts and hangs up straight away must not be redialled in a tight loop.
      if (clock.monotonicMs() - connectedAtMs > this.#backoffMs) this.#backoffMs = 0;
      this.#redial();
    });
    this.#options.onConnect?.(connection);
    for (const waiter of this.#waiters) waiter(connection);
  }

  #redial(): void {
    if (this.#isClosed) return;
    this.#redialTimer = this.#platform.clock.schedule(this.#backoffMs, () => this.#dial());
    const maxBackoffMs = this.#options.maxBackoffMs ?? DEFAULT_MAX_BACKOFF_MS;
    this.#backoffMs = Math.min(Math.max(this.#backoffMs * 2, MIN_BACKOFF_MS), maxBackoffMs);
  }
}
