import type { Random } from '@odradek/platform';
import type { Operation, WatchEvent } from '@odradek/zookeeper';
import { ZnodeStore } from '@odradek/zookeeper-embedded';
import type { Links } from './links.ts';
import type { Scheduler } from './scheduler.ts';

export const ZOOKEEPER_HOST = 'zookeeper';
const TICK_MS = 200;

/** What becomes of a write. `lose-reply` applies it and then drops the connection; `lose-request` only drops it. */
export type WriteFate = 'normal' | 'lose-reply' | 'lose-request';

/** A connection as the server sees it. */
export interface ServerConnection {
  readonly host: string;
  readonly sessionId: string;
  readonly watcher: (event: WatchEvent) => void;
  readonly hangUp: () => void;
}

/** One ZooKeeper server on the in-memory tree. Its journal is taken to be perfect. */
export class SimulatedZooKeeper {
  store: ZnodeStore;
  fateOfWrite: (host: string, operations: readonly Operation[]) => WriteFate = () => 'normal';
  /** Hears of each write that was applied. */
  onWrite: (host: string, operations: readonly Operation[]) => void = () => undefined;
  readonly links: Links;
  readonly connections = new Set<ServerConnection>();
  readonly #newStore: (snapshot?: ReturnType<ZnodeStore['snapshot']>) => ZnodeStore;
  #isRunning = true;

  constructor(scheduler: Scheduler, links: Links, random: Random) {
    this.links = links;
    const clock = { nowMs: () => Math.floor(scheduler.nowMs), monotonicMs: () => scheduler.nowMs };
    this.#newStore = (snapshot) => new ZnodeStore({ clock, random }, snapshot);
    this.store = this.#newStore();
    const tick = (): void => {
      scheduler.after(TICK_MS, tick);
      if (this.#isRunning) for (const sessionId of this.store.overdueSessions()) this.expire(sessionId);
    };
    tick();
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  stop(): void {
    this.#isRunning = false;
    for (const connection of this.connections) this.drop(connection);
  }

  /** Sessions get their whole timeout anew. With a snapshot, the server is restored from that backup. */
  start(snapshot = this.store.snapshot()): void {
    this.stop();
    this.store = this.#newStore(snapshot);
    this.#isRunning = true;
  }

  expire(sessionId: string): void {
    for (const connection of this.connections) if (connection.sessionId === sessionId) this.drop(connection);
    this.store.closeSession(sessionId);
  }

  /** As an operator would, in a shell. */
  writeByHand(operation: Operation): void {
    const session = this.store.openSession(TICK_MS);
    this.store.write(session.id, [operation]);
    this.store.closeSession(session.id);
  }

  expireSessionsOf(host: string): void {
    for (const connection of this.connections)
      if (connection.host === host) this.expire(connection.sessionId);
  }

  drop(connection: ServerConnection): void {
    if (!this.connections.delete(connection)) return;
    this.store.watches.removeAll(connection.watcher);
    connection.hangUp();
  }
}
