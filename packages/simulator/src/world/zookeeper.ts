import type { Random } from '@odradek/platform';
import type { Operation, WatchEvent } from '@odradek/zookeeper';
import { ZnodeStore } from '@odradek/zookeeper-embedded';
import type { Links } from './links.ts';
import type { Scheduler } from './scheduler.ts';
import { ZnodeDamage } from './znode-damage.ts';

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
  /** Its server is a follower that has lost the leader: reads renew nothing, and a write blocks all that follows. */
  stranding?: 'answers-reads' | 'blocked';
}

/** One ZooKeeper server on the in-memory tree. Its journal is taken to be perfect. */
export class SimulatedZooKeeper {
  store: ZnodeStore;
  fateOfWrite: (host: string, operations: readonly Operation[]) => WriteFate = () => 'normal';
  /** Hears of each write that was applied. */
  onWrite: (host: string, operations: readonly Operation[]) => void = () => undefined;
  /** Checkers read the tree through this. */
  readonly damage = new ZnodeDamage(
    () => this.store.tree,
    (operation) => this.writeByHand(operation),
  );
  readonly links: Links;
  readonly connections = new Set<ServerConnection>();
  /** Their only server cannot open or resume a session. */
  readonly strandedHosts = new Set<string>();
  readonly #newStore: (snapshot?: ReturnType<ZnodeStore['snapshot']>) => ZnodeStore;
  readonly #scheduler: Scheduler;
  /** By host: until when ZooKeeper would keep the session that it last heard from. */
  readonly #promisedUntilMs = new Map<string, number>();
  #isRunning = true;

  constructor(scheduler: Scheduler, links: Links, random: Random) {
    this.links = links;
    this.#scheduler = scheduler;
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
    for (const connection of this.connections)
      if (connection.sessionId === sessionId && !connection.stranding) this.drop(connection);
    this.store.closeSession(sessionId);
  }

  renew(host: string, sessionId: string): void {
    this.store.touchSession(sessionId);
    this.#promisedUntilMs.set(host, this.#scheduler.nowMs + (this.store.session(sessionId)?.timeoutMs ?? 0));
  }

  /** Whether a whole session timeout has passed since ZooKeeper heard from the host. */
  couldHaveExpired(host: string): boolean {
    return this.#scheduler.nowMs >= (this.#promisedUntilMs.get(host) ?? 0);
  }

  /** Returns what happens when the follower notices: it hangs up, and rejoins the ensemble. */
  strand(host: string): () => void {
    this.strandedHosts.add(host);
    const stranded = [...this.connections].filter((connection) => connection.host === host);
    for (const connection of stranded) {
      connection.stranding ??= 'answers-reads';
      this.store.watches.removeAll(connection.watcher);
    }
    return () => {
      this.strandedHosts.delete(host);
      for (const connection of stranded) this.drop(connection);
    };
  }

  /** As an operator would, in a shell. */
  writeByHand(operation: Operation): void {
    const session = this.store.openSession(TICK_MS);
    this.store.write(session.id, [operation]);
    this.store.closeSession(session.id);
  }

  expireSessionsOf(host: string): void {
    for (const connection of this.connections)
      if (connection.host === host && !connection.stranding) this.expire(connection.sessionId);
  }

  drop(connection: ServerConnection): void {
    if (!this.connections.delete(connection)) return;
    this.store.watches.removeAll(connection.watcher);
    connection.hangUp();
  }
}
