import type { Address } from '@odradek/platform';
import type { Acl } from './acl.ts';
import type { DigestCredentials } from './credentials.ts';
import type { Operation, OperationResult, Stat, WatchEvent, Znode } from './znode.ts';

/** Never called from inside a method of the session. */
export interface SessionHandlers {
  /** The server chooses the timeout. */
  onConnected(sessionId: string, timeoutMs: number): void;
  /** Ends every call to `connect`, whether or not it got as far as `onConnected`. */
  onDisconnected(): void;
  /** The server does not know the session any more. */
  onExpired(): void;
  onWatchEvent(event: WatchEvent): void;
}

/**
 * A bare session: it has no timer and retries nothing, so that all policy sits in ZooKeeperClient.
 *
 * Requests are made only while connected, and are answered in order. A refusal is a ZooKeeperError.
 * A request that is in flight when the connection ends never settles. Watches fire once, and end with
 * their connection.
 */
export interface ZooKeeperSession {
  /** Makes one attempt to open or resume the session. The previous connection must have ended. */
  connect(server: Address): void;
  /** Destroys the connection, or the attempt. The session lives on at the server. */
  disconnect(): void;
  /** Asks the server to end the session, after which the connection ends. */
  close(): void;
  /** Sets a watch even on a missing znode, unlike the other reads. */
  exists(path: string, watch: boolean): Promise<Stat | undefined>;
  getData(path: string): Promise<Znode | undefined>;
  getChildren(path: string, watch: boolean): Promise<string[] | undefined>;
  getAcl(path: string): Promise<Acl | undefined>;
  /** Undefined if the znode is missing. ZooKeeper does not take this in a multi. */
  setAcl(path: string, acl: Acl): Promise<Stat | undefined>;
  multi(operations: readonly Operation[]): Promise<OperationResult[]>;
}

export interface ZooKeeperConnector {
  /** Does no I/O until `connect`. Each connection authenticates with `credentials` before any request. */
  createSession(
    requestedTimeoutMs: number,
    handlers: SessionHandlers,
    credentials?: DigestCredentials,
  ): ZooKeeperSession;
}
