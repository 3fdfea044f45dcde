import { type Address, deferred, formatAddress, messageOf, NetworkError, toError } from '@odradek/platform';
import { type ClientPlatform, Connection, type ConnectionOptions } from './connection.ts';
import { isTransient } from './errors.ts';

/** How long a silent address is waited for before the next is tried as well. A paused broker still accepts. */
const HEAD_START_MS = 300;

interface Entry {
  readonly opening: Promise<Connection>;
  readonly controller: AbortController;
  connection?: Connection;
}

/** At most one connection to each address, opened when it is needed. */
export class ConnectionPool {
  readonly #platform: ClientPlatform;
  readonly #options: ConnectionOptions;
  readonly #entries = new Map<string, Entry>();
  #isClosed = false;

  constructor(platform: ClientPlatform, options: ConnectionOptions) {
    this.#platform = platform;
    this.#options = options;
  }

  async connect(address: Address): Promise<Connection> {
    this.#checkNotClosed();
    const key = formatAddress(address);
    const existing = this.#entries.get(key);
    if (existing && (existing.connection?.isOpen ?? true)) return existing.opening;

    // Brokers may come back at ever new addresses.
    for (const [other, { connection }] of this.#entries)
      if (connection?.isClosed) this.#entries.delete(other);
    const controller = new AbortController();
    const entry: Entry = {
      controller,
      opening: Connection.open(this.#platform, address, this.#options, controller.signal),
    };
    this.#entries.set(key, entry);
    try {
      return (entry.connection = await entry.opening);
    } catch (error) {
      if (this.#entries.get(key) === entry) this.#entries.delete(key);
      throw error;
    }
  }

  /** One that is open already, or else the first of `addresses` to answer. */
  async connectToAny(addresses: readonly Address[]): Promise<Connection> {
    const attempts: Promise<Connection>[] = [];
    for (const address of new Map(addresses.map((each) => [formatAddress(each), each])).values()) {
      const open = this.#anyOpen();
      if (open) return open;
      const attempt = this.connect(address);
      attempts.push(attempt);
      await this.#giveHeadStart(attempt);
    }
    try {
      return await Promise.any(attempts);
    } catch (error) {
      this.#checkNotClosed();
      const failures: unknown[] = (error as AggregateError).errors;
      // A wrong password or certificate is wrong at every broker, and must not be retried as an outage.
      const refusal = failures.find((failure) => !isTransient(failure));
      if (refusal) throw toError(refusal);
      const reasons = failures.map(messageOf).join('; ');
      throw new NetworkError('ENOBROKER', `No broker can be reached: ${reasons}`);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.disconnect();
  }

  /** Requests in flight reject, and later ones connect again. */
  disconnect(): void {
    for (const { controller } of this.#entries.values()) controller.abort();
    this.#entries.clear();
  }

  #anyOpen(): Connection | undefined {
    return [...this.#entries.values()].find(({ connection }) => connection?.isOpen)?.connection;
  }

  async #giveHeadStart(attempt: Promise<Connection>): Promise<void> {
    const elapsed = deferred();
    const timer = this.#platform.clock.schedule(HEAD_START_MS, elapsed.resolve);
    await Promise.race([Promise.allSettled([attempt]), elapsed.promise]);
    timer.cancel();
  }

  #checkNotClosed(): void {
    if (this.#isClosed) throw new Error('The client is closed');
  }
}
