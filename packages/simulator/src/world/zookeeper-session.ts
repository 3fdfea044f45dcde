import {
  type Acl,
  type Operation,
  type OperationResult,
  type SessionHandlers,
  type Stat,
  type WatchEvent,
  type Znode,
  ZooKeeperError,
  type ZooKeeperSession,
} from '@odradek/zookeeper';
import type { ZnodeStore } from '@odradek/zookeeper-embedded';
import type { Actor } from './actor.ts';
import { type ServerConnection, type SimulatedZooKeeper, ZOOKEEPER_HOST } from './zookeeper.ts';

/** One attempt to connect, and the connection if it succeeds. */
interface Attempt {
  readonly toServer: (arrive: () => void) => void;
  /** Runs on the client's thread, unless the client has left this connection by then. */
  readonly toClient: (arrive: () => void) => void;
  server?: ServerConnection;
}

/** A client's session with the simulated server, in the place of node-zookeeper-client. */
export class SimulatedSession implements ZooKeeperSession {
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
      toServer: (arrive) => {
        if (this.#actor.isAlive) forward(arrive);
      },
      toClient: (arrive) => back(() => this.#actor.deliver(whileCurrent(arrive))),
    };
    const whileCurrent = (action: () => void) => (): void => {
      if (this.#attempt === attempt) action();
    };
    this.#attempt = attempt;
    const knownSessionId = this.#sessionId;
    attempt.toServer(whileCurrent(() => this.#accept(attempt, knownSessionId)));
  }

  disconnect(): void {
    const attempt = this.#attempt;
    if (!attempt) return;
    this.#attempt = undefined;
    attempt.toServer(() => attempt.server && this.#zookeeper.drop(attempt.server));
    this.#actor.after(0, () => this.#handlers.onDisconnected());
  }

  close(): void {
    void this.#request(({ sessionId }) => this.#zookeeper.expire(sessionId), 'write');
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

  getAcl(path: string): Promise<Acl | undefined> {
    return this.#request((_connection, { tree }) => tree.acl(path));
  }

  setAcl(path: string, acl: Acl): Promise<Stat | undefined> {
    return this.#request(
      ({ sessionId }, store) =>
        store.tree.stat(path) && store.write(sessionId, [{ type: 'setAcl', path, acl }])[0]?.stat,
      'write',
    );
  }

  multi(operations: readonly Operation[]): Promise<OperationResult[]> {
    return this.#request((connection, store) => {
      const fate = this.#zookeeper.fateOfWrite(connection.host, operations);
      if (fate !== 'normal') this.#zookeeper.drop(connection);
      if (fate === 'lose-request') return [];
      const results = store.write(connection.sessionId, operations);
      this.#zookeeper.damage.observeWrite(operations);
      this.#zookeeper.onWrite(connection.host, operations);
      return results.map(({ path, stat }, index) =>
        operations[index]?.type === 'setData' ? { path, stat } : { path },
      );
    }, 'write');
  }

  #accept(attempt: Attempt, knownSessionId: string | undefined): void {
    const { store, isRunning, connections, strandedHosts } = this.#zookeeper;
    const hangUp = (): void =>
      attempt.toClient(() => {
        this.#attempt = undefined;
        this.#handlers.onDisconnected();
      });
    if (!isRunning || strandedHosts.has(this.#actor.host)) {
      hangUp();
      return;
    }
    const session =
      knownSessionId === undefined ? store.openSession(this.#timeoutMs) : store.session(knownSessionId);
    if (!session) {
      attempt.toClient(() => this.#handlers.onExpired());
      hangUp();
      return;
    }
    for (const earlier of connections) if (earlier.sessionId === session.id) this.#zookeeper.drop(earlier);
    this.#zookeeper.renew(this.#actor.host, session.id);
    const watcher = (event: WatchEvent): void => attempt.toClient(() => this.#handlers.onWatchEvent(event));
    attempt.server = { host: this.#actor.host, sessionId: session.id, watcher, hangUp };
    connections.add(attempt.server);
    attempt.toClient(() => {
      this.#sessionId = session.id;
      this.#handlers.onConnected(session.id, session.timeoutMs);
    });
  }

  #request<T>(
    serve: (connection: ServerConnection, store: ZnodeStore) => T,
    kind: 'read' | 'write' = 'read',
  ): Promise<T> {
    const attempt = this.#attempt;
    return new Promise((resolve, reject) => {
      attempt?.toServer(() => {
        const { store, connections } = this.#zookeeper;
        if (!attempt.server || !connections.has(attempt.server)) return;
        const { host, sessionId, stranding } = attempt.server;
        if (stranding && kind === 'write') attempt.server.stranding = 'blocked';
        if (attempt.server.stranding === 'blocked') return;
        if (!stranding) this.#zookeeper.renew(host, sessionId);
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
