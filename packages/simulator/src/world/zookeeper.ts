import type { Actor } from './actor.ts';
import type { Links } from './links.ts';
import type { Scheduler } from './scheduler.ts';
import type { Random } from '@odradek/platform';
import {
  type Operation,
  type OperationResult,
  type SessionHandlers,
  type Stat,
  type WatchEvent,
  type Znode,
  type ZooKeeperConnector,
  ZooKeeperError,
  type ZooKeeperSession,
} from '@odradek/zookeeper';
import { ZnodeStore } from '@odradek/zookeeper-embedded';

export const ZOOKEEPER_HOST = 'zookeeper';
const TICK_MS = 200;

/** What becomes of a write. `lose-reply` applies it and then drops the connection; `lose-request` only drops it. */
export type WriteFate = 'normal' | 'lose-reply' | 'lose-request';

/** A connection as the server sees it. */
interface ServerConnection {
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

  connectorFor(actor: Actor): ZooKeeperConnector {
    return { createSession: (timeoutMs, handlers) => new SimulatedSession(this, actor, timeoutMs, handlers) };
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

/** One attempt to connect, and the connection if it succeeds. */
interface Attempt {
  readonly toServer: (arrive: () => void) => void;
  /** Runs on the client's thread, unless the client has left this connection by then. */
  readonly toClient: (arrive: () => void) => void;
  server?: ServerConnection;
}

class SimulatedSession implements ZooKeeperSession {
  readonly #zookeeper: SimulatedZooKeeper;
  readonly #actor: Actor;
  readonly #timeoutMs: number;
  readonly #handlers: SessionHandlers;
  #sessionId: string | undefined;
  #attempt: Attempt | undefined;

  constructor(zookeeper: SimulatedZooKeeper, actor: Actor, timeoutMs: number, handlers: SessionHandlers) {
    this.#zookeeper = zookeeper;
    this.#actor = actor;
    this.#timeoutMs = timeoutMs;
    this.#handlers = handlers;
  }

  connect(): void {
    const { links } = this.#zookeeper;
    const forward = links.openPipe(this.#actor.host, ZOOKEEPER_HOST);
    const back = links.openPipe(ZOOKEEPER_HOST, this.#actor.host);
    const attempt: Attempt = {
      toServer: (arrive) => void (this.#actor.isAlive && forward(arrive)),
      toClient: (arrive) =>
        back(() => this.#actor.deliver(() => void (this.#attempt === attempt && arrive()))),
    };
    this.#attempt = attempt;
    const knownSessionId = this.#sessionId;
    attempt.toServer(() => void (this.#attempt === attempt && this.#accept(attempt, knownSessionId)));
  }

  disconnect(): void {
    const attempt = this.#attempt;
    if (!attempt) return;
    this.#attempt = undefined;
    attempt.toServer(() => attempt.server && this.#zookeeper.drop(attempt.server));
    this.#actor.after(0, () => this.#handlers.onDisconnected());
  }

  close(): void {
    void this.#request(({ sessionId }) => this.#zookeeper.expire(sessionId));
  }

  exists(path: string, watch: boolean): Promise<Stat | undefined> {
    return this.#request(({ watcher }, store) => {
      if (watch) store.watches.add('data', path, watcher);
      return store.tree.stat(path);
    });
  }

  getData(path: string): Promise<Znode | undefined> {
    return this.#request((_connection, { tree }) => {
      const stat = tree.stat(path);
      return stat && { stat, data: Buffer.from(tree.data(path) ?? '') };
    });
  }

  getChildren(path: string, watch: boolean): Promise<string[] | undefined> {
    return this.#request(({ watcher }, store) => {
      if (!store.tree.stat(path)) return undefined;
      if (watch) store.watches.add('children', path, watcher);
      return store.tree.children(path);
    });
  }

  multi(operations: readonly Operation[]): Promise<OperationResult[]> {
    return this.#request((connection, store) => {
      const fate = this.#zookeeper.fateOfWrite(connection.host, operations);
      if (fate !== 'normal') this.#zookeeper.drop(connection);
      if (fate === 'lose-request') return [];
      const results = store.write(connection.sessionId, operations);
      this.#zookeeper.onWrite(connection.host, operations);
      return results.map(({ path, stat }, index) =>
        operations[index]?.type === 'setData' ? { path, stat } : { path },
      );
    });
  }

  #accept(attempt: Attempt, knownSessionId: string | undefined): void {
    const { store, isRunning, connections } = this.#zookeeper;
    const hangUp = (): void =>
      attempt.toClient(() => {
        this.#attempt = undefined;
        this.#handlers.onDisconnected();
      });
    if (!isRunning) return hangUp();
    const session =
      knownSessionId === undefined ? store.openSession(this.#timeoutMs) : store.session(knownSessionId);
    if (!session) {
      attempt.toClient(() => this.#handlers.onExpired());
      return hangUp();
    }
    for (const earlier of connections) if (earlier.sessionId === session.id) this.#zookeeper.drop(earlier);
    store.touchSession(session.id);
    const watcher = (event: WatchEvent): void => attempt.toClient(() => this.#handlers.onWatchEvent(event));
    attempt.server = { host: this.#actor.host, sessionId: session.id, watcher, hangUp };
    connections.add(attempt.server);
    attempt.toClient(() => {
      this.#sessionId = session.id;
      this.#handlers.onConnected(session.id, session.timeoutMs);
    });
  }

  #request<T>(serve: (connection: ServerConnection, store: ZnodeStore) => T): Promise<T> {
    const attempt = this.#attempt;
    return new Promise((resolve, reject) => {
      attempt?.toServer(() => {
        const { store, connections } = this.#zookeeper;
        if (!attempt.server || !connections.has(attempt.server)) return;
        store.touchSession(attempt.server.sessionId);
        try {
          const result = serve(attempt.server, store);
          attempt.toClient(() => resolve(result));
        } catch (error) {
          if (!(error instanceof ZooKeeperError)) throw error;
          attempt.toClient(() => reject(error));
        }
      });
    });
  }
}
