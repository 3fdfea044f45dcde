import type { Callback, Client, LibraryAcl, LibraryStat } from 'node-zookeeper-client';
import { type Address, nodeLookup } from '@odradek/platform';
import type { Acl } from '../acl.ts';
import type { DigestCredentials } from '../credentials.ts';
import { SERVER_ERROR_CODES, ZooKeeperError } from '../errors.ts';
import type { SessionHandlers, ZooKeeperConnector, ZooKeeperSession } from '../session.ts';
import type { Operation, OperationResult, Stat, WatchEvent, Znode } from '../znode.ts';
import { addOperation, toAcl, toErrorCode, toLibraryAcl, toSessionId, toStat } from './conversions.ts';
import { zooKeeperLibrary } from './library.ts';

const MAX_XID = 2 ** 31 - 1;
const EVENT_TYPES: Record<number, WatchEvent['type']> = {
  1: 'created',
  2: 'deleted',
  3: 'dataChanged',
  4: 'childrenChanged',
};

const ignore = (): void => undefined;

export function createNodeZooKeeperConnector(): ZooKeeperConnector {
  return { createSession: (...settings) => new NodeSession(...settings) };
}

/** node-zookeeper-client, with its own reconnection and watch bookkeeping switched off. */
export class NodeSession implements ZooKeeperSession {
  readonly libraryClient: Client;
  readonly #handlers: SessionHandlers;

  constructor(requestedTimeoutMs: number, handlers: SessionHandlers, credentials?: DigestCredentials) {
    this.#handlers = handlers;
    // The library's address parser breaks on IPv6, so `connect` hands it each address instead.
    const client = zooKeeperLibrary().createClient('unused', {
      sessionTimeout: requestedTimeoutMs,
      retries: 0,
    });
    this.libraryClient = client;
    // Handlers run outside the library's parser, which an exception would leave stalled.
    client.on('connected', () => {
      if (credentials) this.#authenticate(credentials);
      const sessionId = toSessionId(client.getSessionId());
      queueMicrotask(() => handlers.onConnected(sessionId, client.getSessionTimeout()));
    });
    client.on('expired', () => queueMicrotask(() => handlers.onExpired()));
    this.#forwardWatchEvents();
    this.#guardParser();
  }

  connect(server: Address): void {
    const manager = this.libraryClient.connectionManager;
    // Part of a frame from the last connection would be read as the start of the handshake.
    manager.pendingBuffer = null;
    manager.findNextServer = (dial) => dial({ ...server, lookup: nodeLookup.inTurn(server.turn) });
    this.libraryClient.connect();
    manager.findNextServer = ignore;
    clearTimeout(manager.connectTimeoutHandler);
    manager.socket?.once('close', () => this.#handlers.onDisconnected());
  }

  disconnect(): void {
    this.libraryClient.connectionManager.socket?.destroy();
  }

  close(): void {
    this.#prepareToSend();
    this.libraryClient.close();
  }

  exists(path: string, watch: boolean): Promise<Stat | undefined> {
    return this.#request(
      path,
      (done) => this.libraryClient.exists(path, watch ? ignore : undefined, done),
      (stat?: LibraryStat | null) => (stat ? toStat(stat) : undefined),
    );
  }

  getData(path: string): Promise<Znode | undefined> {
    return this.#request(
      path,
      (done) => this.libraryClient.getData(path, done),
      (data?: Buffer, stat?: LibraryStat) => stat && { data: data ?? Buffer.alloc(0), stat: toStat(stat) },
    );
  }

  getChildren(path: string, watch: boolean): Promise<string[] | undefined> {
    return this.#request(
      path,
      (done) => this.libraryClient.getChildren(path, watch ? ignore : undefined, done),
      (children?: string[]) => children ?? [],
    );
  }

  getAcl(path: string): Promise<Acl | undefined> {
    return this.#request(
      path,
      (done) => this.libraryClient.getACL(path, done),
      (entries?: LibraryAcl[]) => toAcl(entries ?? []),
    );
  }

  setAcl(path: string, acl: Acl): Promise<Stat | undefined> {
    return this.#request(
      path,
      (done) => this.libraryClient.setACL(path, toLibraryAcl(acl), done),
      (stat?: LibraryStat) => stat && toStat(stat),
    );
  }

  multi(operations: readonly Operation[]): Promise<OperationResult[]> {
    return new Promise((resolve, reject) => {
      const transaction = this.libraryClient.transaction();
      for (const operation of operations) addOperation(transaction, operation);
      this.#prepareToSend();
      transaction.commit((error, results = []) => {
        if (error) {
          const index = results.findIndex((result) => result.err !== 0);
          this.#fail(reject, error.code, operations[index]?.path, index < 0 ? undefined : index);
          return;
        }
        resolve(
          operations.map(({ path }, index) => {
            const result = results[index];
            return result?.stat ? { path, stat: toStat(result.stat) } : { path: result?.path ?? path };
          }),
        );
      });
    });
  }

  /** A server remembers credentials for a connection, not for a session. It takes requests in order. */
  #authenticate({ username, password }: DigestCredentials): void {
    this.libraryClient.addAuthInfo('digest', Buffer.from(`${username}:${password}`));
    // The library would queue them again for each attempt to connect, even for one that fails.
    this.libraryClient.connectionManager.credentials = [];
  }

  #request<Results extends unknown[], T>(
    path: string,
    send: (done: Callback<Results>) => void,
    convert: (...results: Partial<Results>) => T,
  ): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      this.#prepareToSend();
      send((error, ...results) => {
        if (!error) resolve(convert(...results));
        else if (error.code === SERVER_ERROR_CODES.NO_NODE) resolve(undefined);
        else this.#fail(reject, error.code, path);
      });
    });
  }

  #fail(reject: (error: Error) => void, wireCode: number, path?: string, operationIndex?: number): void {
    const code = toErrorCode(wireCode);
    if (code) reject(new ZooKeeperError(code, path, operationIndex));
    else this.disconnect();
  }

  #prepareToSend(): void {
    const manager = this.libraryClient.connectionManager;
    if (manager.xid >= MAX_XID) manager.xid = 1;
    // The requests of one turn leave in one system call.
    const { socket } = manager;
    if (socket?.writableCorked !== 0) return;
    socket.cork();
    process.nextTick(() => socket.uncork());
  }

  /**
   * The library would restore its watches after the queued requests, and in one packet that can be too
   * large to send. Here it keeps none, and ZooKeeperClient sets them anew on each connection.
   */
  #forwardWatchEvents(): void {
    const manager = this.libraryClient.connectionManager;
    Object.assign(manager, {
      registerDataWatcher: ignore,
      registerChildWatcher: ignore,
      registerExistenceWatcher: ignore,
    });
    manager.watcherManager.emit = ({ type: wireType, path }) => {
      const type = EVENT_TYPES[wireType];
      if (type) queueMicrotask(() => this.#handlers.onWatchEvent({ type, path }));
    };
  }

  #guardParser(): void {
    const manager = this.libraryClient.connectionManager;
    const parse = manager.onSocketData.bind(manager);
    manager.onSocketData = (chunk) => {
      const highestZxid = manager.zxid;
      try {
        parse(chunk);
      } catch {
        // A malformed reply, or an error code that the library does not list.
        this.disconnect();
      }
      // Some replies carry no zxid. Forgetting ours would let us reconnect to a server that lags behind.
      if (manager.zxid.readBigInt64BE() < highestZxid.readBigInt64BE()) manager.zxid = highestZxid;
    };
  }
}
