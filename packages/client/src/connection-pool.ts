import { type Address, formatAddress, messageOf, NetworkError } from '@odradek/platform';
import { type ClientPlatform, Connection, type ConnectionOptions } from './connection.ts';

/** At most one connection to each address, opened when it is needed. */
export class ConnectionPool {
  readonly #platform: ClientPlatform;
  readonly #options: ConnectionOptions;
  readonly #opening = new Map<string, Promise<Connection>>();
  readonly #opened = new Map<string, Connection>();
  #isClosed = false;

  constructor(platform: ClientPlatform, options: ConnectionOptions) {
    this.#platform = platform;
    this.#options = options;
  }

  async connect(address: Address): Promise<Connection> {
    this.#checkNotClosed();
    const key = formatAddress(address);
    const existing = this.#opened.get(key);
    if (existing?.isOpen) return existing;
    const opening =
      this.#opening.get(key) ?? this.#open(key, address).finally(() => this.#opening.delete(key));
    this.#opening.set(key, opening);
    return opening;
  }

  /** One that is open already, or else the first of `addresses` that answers. */
  async connectToAny(addresses: readonly Address[]): Promise<Connection> {
    for (const connection of this.#opened.values()) if (connection.isOpen) return connection;
    const failures = new Map<string, string>();
    for (const address of addresses) {
      const key = formatAddress(address);
      try {
        if (!failures.has(key)) return await this.connect(address);
      } catch (error) {
        this.#checkNotClosed();
        failures.set(key, messageOf(error));
      }
    }
    throw new NetworkError('ENOBROKER', `No broker can be reached: ${[...failures.values()].join('; ')}`);
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of this.#opened.values()) connection.close();
    this.#opened.clear();
  }

  async #open(key: string, address: Address): Promise<Connection> {
    const connection = await Connection.open(this.#platform, address, this.#options);
    if (this.#isClosed) connection.close();
    this.#checkNotClosed();
    this.#opened.set(key, connection);
    return connection;
  }

  #checkNotClosed(): void {
    if (this.#isClosed) throw new Error('The client is closed');
  }
}
