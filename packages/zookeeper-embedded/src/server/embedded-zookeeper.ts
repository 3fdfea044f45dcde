import assert from 'node:assert/strict';
import {
  type Address,
  deferred,
  type Listener,
  type Platform,
  repeat,
  type Socket,
  type Timer,
  toError,
} from '@odradek/platform';
import { Journal } from '../journal/journal.ts';
import { Connection } from './connection.ts';

const LOOPBACK = '127.0.0.1';
const EXPIRY_INTERVAL_MS = 100;
const MAX_CONNECTIONS = 1024;

export type EmbeddedPlatform = Pick<Platform, 'clock' | 'random' | 'disk' | 'network'>;

export interface EmbeddedOptions {
  /** The caller makes sure that no other server uses it. */
  readonly directory: string;
  /** Loopback by default. */
  readonly host?: string;
  /** 0 picks a free one. */
  readonly port: number;
  /** Only for data that is going to be deleted: it answers without waiting for the disk. */
  readonly skipsSync?: boolean | undefined;
  /** Hears that the journal cannot be written, and that it can again. */
  readonly onWarning?: (message: string) => void;
}

/** One ZooKeeper node, for laptops, tests and a sole KRaft controller. */
export class EmbeddedZooKeeper {
  readonly #platform: EmbeddedPlatform;
  readonly #options: EmbeddedOptions;
  readonly #journal: Journal;
  readonly #connections = new Set<Connection>();
  readonly #failure = deferred<Error>();
  #listener: Listener | undefined;
  #expiryTimer: Timer | undefined;
  #isStalled = false;
  #closed: Promise<void> | undefined;

  static async start(platform: EmbeddedPlatform, options: EmbeddedOptions): Promise<EmbeddedZooKeeper> {
    const server = new EmbeddedZooKeeper(platform, options);
    try {
      server.#listener = await platform.network.tcp.listen(
        { host: options.host ?? LOOPBACK, port: options.port },
        (socket) => server.#accept(socket),
      );
    } catch (error) {
      await server.close();
      throw error;
    }
    server.#expiryTimer = repeat(platform.clock, EXPIRY_INTERVAL_MS, () => server.#expireSessions());
    return server;
  }

  private constructor(platform: EmbeddedPlatform, options: EmbeddedOptions) {
    this.#platform = platform;
    this.#options = options;
    this.#journal = new Journal(platform, {
      directory: options.directory,
      skipsSync: options.skipsSync,
      onStored: () => this.#onStored(),
      onStalled: (error) => this.#onStalled(error),
      onFailure: (error) => this.#fail(error),
    });
  }

  get address(): Address {
    assert(this.#listener);
    return this.#listener.address;
  }

  /** Resolves if the server stops by itself, which only a bug makes it do. */
  get failure(): Promise<Error> {
    return this.#failure.promise;
  }

  /** Sessions live on in the journal, as they would after a crash. */
  close(): Promise<void> {
    this.#listener?.close();
    this.#expiryTimer?.cancel();
    for (const connection of this.#connections) connection.destroy();
    return (this.#closed ??= this.#journal.close());
  }

  #accept(socket: Socket): void {
    if (this.#isStalled || this.#connections.size >= MAX_CONNECTIONS) {
      socket.destroy();
      return;
    }
    this.#connections.add(
      new Connection(socket, {
        clock: this.#platform.clock,
        store: this.#journal.store,
        storedZxid: () => this.#journal.storedZxid,
        disconnectSession: (sessionId) => this.#disconnectSession(sessionId),
        onClosed: (connection) => this.#connections.delete(connection),
        onFailure: (error) => this.#fail(error),
      }),
    );
  }

  #onStored(): void {
    if (this.#isStalled) {
      this.#isStalled = false;
      this.#journal.store.renewSessions();
      this.#options.onWarning?.('The embedded ZooKeeper can write its journal again, and is serving.');
    }
    for (const connection of this.#connections) connection.onStored();
  }

  /** To its clients it is down, so that no more changes pile up in memory. */
  #onStalled({ message }: Error): void {
    if (this.#isStalled) return;
    this.#isStalled = true;
    for (const connection of this.#connections) connection.destroy();
    this.#options.onWarning?.(
      `The embedded ZooKeeper cannot write its journal in ${this.#options.directory}: ${message}. ` +
        'It has lost nothing, and serves again once there is room.',
    );
  }

  #disconnectSession(sessionId: string): void {
    for (const connection of this.#connections) if (connection.sessionId === sessionId) connection.destroy();
  }

  #expireSessions(): void {
    if (this.#isStalled) return;
    const { store } = this.#journal;
    try {
      for (const sessionId of store.overdueSessions()) {
        this.#disconnectSession(sessionId);
        store.closeSession(sessionId);
      }
    } catch (error) {
      this.#fail(toError(error));
    }
  }

  /** Memory may now be ahead of the journal, so nobody may read it again. */
  #fail(error: Error): void {
    this.#failure.resolve(error);
    void this.close();
  }
}
