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
  /** 0 picks a free one. */
  readonly port: number;
}

/** One ZooKeeper node on loopback, for laptops and tests. */
export class EmbeddedZooKeeper {
  readonly #platform: EmbeddedPlatform;
  readonly #journal: Journal;
  readonly #connections = new Set<Connection>();
  readonly #failure = deferred<Error>();
  #listener: Listener | undefined;
  #expiryTimer: Timer | undefined;
  #closed: Promise<void> | undefined;

  static async start(
    platform: EmbeddedPlatform,
    { directory, port }: EmbeddedOptions,
  ): Promise<EmbeddedZooKeeper> {
    const server = new EmbeddedZooKeeper(platform, directory);
    try {
      server.#listener = await platform.network.tcp.listen({ host: LOOPBACK, port }, (socket) =>
        server.#accept(socket),
      );
    } catch (error) {
      await server.close();
      throw error;
    }
    server.#expiryTimer = repeat(platform.clock, EXPIRY_INTERVAL_MS, () => server.#expireSessions());
    return server;
  }

  private constructor(platform: EmbeddedPlatform, directory: string) {
    this.#platform = platform;
    this.#journal = new Journal(platform, { directory, onFailure: (error) => this.#fail(error) });
  }

  get address(): Address {
    assert(this.#listener);
    return this.#listener.address;
  }

  /** Resolves if the server stops by itself, as it does when its journal cannot be written. */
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
    if (this.#connections.size >= MAX_CONNECTIONS) {
      socket.destroy();
      return;
    }
    this.#connections.add(
      new Connection(socket, {
        clock: this.#platform.clock,
        store: this.#journal.store,
        disconnectSession: (sessionId) => this.#disconnectSession(sessionId),
        onClosed: (connection) => this.#connections.delete(connection),
        onFailure: (error) => this.#fail(error),
      }),
    );
  }

  #disconnectSession(sessionId: string): void {
    for (const connection of this.#connections) if (connection.sessionId === sessionId) connection.destroy();
  }

  #expireSessions(): void {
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
