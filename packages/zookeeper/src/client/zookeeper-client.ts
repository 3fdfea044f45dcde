import assert from 'node:assert/strict';
import { deferred, messageOf, TimeoutError, UserError, withTimeout } from '@odradek/platform';
import type { Acl } from '../acl.ts';
import type { DigestCredentials } from '../credentials.ts';
import { parseConnectString } from '../connect-string.ts';
import { hasErrorCode, ZooKeeperError } from '../errors.ts';
import { securedAclOf } from '../layout/access.ts';
import { MAX_REQUEST_BYTES, multiBytes } from '../request-size.ts';
import type { ZooKeeperConnector, ZooKeeperSession } from '../session.ts';
import {
  ANY_VERSION,
  type CreateOptions,
  isValidPath,
  type Operation,
  type OperationResult,
  type Stat,
  type Znode,
  type ZnodeData,
} from '../znode.ts';
import { RequestQueue } from './request-queue.ts';
import { type ClientPlatform, SessionKeeper } from './session-keeper.ts';
import { type Watch, Watches, type WatchKind } from './watches.ts';

export interface ZooKeeperSettings {
  /** `host:port,host:port/chroot` */
  readonly connectString: string;
  readonly sessionTimeoutMs: number;
  /** How long the first connection may take. */
  readonly connectionTimeoutMs: number;
  readonly credentials?: DigestCredentials;
  /** Only those with the same credentials may then change what this client creates, or read its secrets. */
  readonly setsAcls?: boolean;
}

/**
 * One session's life. Requests are served in the order of the calls, and wait while there is no
 * connection. Reads outlast a broken connection; a write in flight fails with OUTCOME_UNKNOWN.
 */
export class ZooKeeperClient {
  readonly #keeper: SessionKeeper;
  readonly #chroot: string;
  readonly #setsAcls: boolean;
  readonly #requests = new RequestQueue();
  readonly #watches = new Watches((kind, path) => this.#arm(kind, path));
  readonly #connected = deferred();
  readonly #expired = deferred();
  #connectionCount = 0;
  #endedWith: ZooKeeperError | undefined;

  /** Creates the chroot if it is missing. */
  static async connect(
    platform: ClientPlatform,
    connector: ZooKeeperConnector,
    settings: ZooKeeperSettings,
  ): Promise<ZooKeeperClient> {
    const { connectString, connectionTimeoutMs } = settings;
    const client = new ZooKeeperClient(platform, connector, settings);
    try {
      const ready = client.#connected.promise.then(() => client.#ensureServerPath(client.#chroot));
      await withTimeout(platform.clock, connectionTimeoutMs, 'Connecting', ready);
      return client;
    } catch (error) {
      await client.close();
      const problem =
        error instanceof TimeoutError
          ? `Cannot reach ZooKeeper at ${connectString}: no session after ${connectionTimeoutMs} ms. Is it running?`
          : `Cannot use ZooKeeper at ${connectString}: ${messageOf(error)}`;
      throw new UserError(problem, { cause: error });
    }
  }

  private constructor(platform: ClientPlatform, connector: ZooKeeperConnector, settings: ZooKeeperSettings) {
    const { servers, chroot } = parseConnectString(settings.connectString);
    this.#chroot = chroot;
    this.#setsAcls = settings.setsAcls ?? false;
    const target = { servers, timeoutMs: settings.sessionTimeoutMs, credentials: settings.credentials };
    this.#keeper = new SessionKeeper(platform, connector, target, {
      onConnected: () => {
        this.#connectionCount++;
        this.#connected.resolve();
        this.#watches.onReconnected();
        this.#requests.resume();
      },
      onConnectionLost: () => this.#requests.connectionLost(),
      onExpired: () => {
        this.#endedWith = new ZooKeeperError('SESSION_EXPIRED');
        this.#watches.clear();
        // First, so that the owner knows of the expiry by the time its calls fail.
        this.#expired.resolve();
        this.#requests.rejectAll(this.#endedWith);
      },
      onWatchEvent: (event) => this.#watches.onEvent(event),
    });
  }

  /** As in `Stat.ephemeralOwner`. */
  get sessionId(): string {
    return this.#keeper.sessionId;
  }

  /** What the server granted, which may differ from what was asked. */
  get sessionTimeoutMs(): number {
    return this.#keeper.timeoutMs;
  }

  /** How often this session has had a connection. */
  get connectionCount(): number {
    return this.#connectionCount;
  }

  get isConnected(): boolean {
    return this.#keeper.isConnected;
  }

  /** Until then, by the monotonic clock, ZooKeeper cannot have expired the session. Only writes renew it. */
  get leaseEndsAtMs(): number {
    return this.#keeper.lease.endsAtMs;
  }

  /**
   * Keeps the lease renewed, and the session through any outage: a ZooKeeper that was down gives each session its
   * whole timeout anew. Without this, a session counts as expired once nothing has been answered for that long.
   */
  hold(onRenewed: () => void): void {
    this.#keeper.hold(onRenewed);
  }

  /**
   * Called once, even if added late, and not for `close`. A server that was unreachable may keep the
   * session's ephemeral znodes for up to a timeout after it is back.
   */
  onExpired(listener: () => void): void {
    void this.#expired.promise.then(listener);
  }

  /** Like the other reads, undefined if the znode is missing. */
  exists(path: string): Promise<Stat | undefined> {
    return this.#submit('read', [path], (session) => session.exists(this.#toServer(path), false));
  }

  getData(path: string): Promise<Znode | undefined> {
    return this.#submit('read', [path], (session) => session.getData(this.#toServer(path)));
  }

  /** In no particular order. */
  getChildren(path: string): Promise<string[] | undefined> {
    return this.#submit('read', [path], (session) => session.getChildren(this.#toServer(path), false));
  }

  getAcl(path: string): Promise<Acl | undefined> {
    return this.#submit('read', [path], (session) => session.getAcl(this.#toServer(path)));
  }

  /** Undefined if the znode is missing. Like a read, it is harmless to send twice. */
  setAcl(path: string, acl: Acl): Promise<Stat | undefined> {
    return this.#submit('read', [path], (session) => session.setAcl(this.#toServer(path), acl));
  }

  /** Returns the path that was created. */
  async create(path: string, data: ZnodeData = '', options: CreateOptions = {}): Promise<string> {
    const [result] = await this.multi([{ type: 'create', path, data, ...options }]);
    assert(result);
    return result.path;
  }

  async setData(path: string, data: ZnodeData, version = ANY_VERSION): Promise<Stat> {
    const [result] = await this.multi([{ type: 'setData', path, data, version }]);
    assert(result?.stat);
    return result.stat;
  }

  async remove(path: string, version = ANY_VERSION): Promise<void> {
    await this.multi([{ type: 'remove', path, version }]);
  }

  /** Applies all the operations or none. */
  async multi(operations: readonly Operation[]): Promise<OperationResult[]> {
    const rooted = operations.map((operation) =>
      this.#withAcl({ ...operation, path: this.#toServer(operation.path) }),
    );
    if (multiBytes(rooted) > MAX_REQUEST_BYTES) {
      throw new ZooKeeperError('REQUEST_TOO_LARGE', operations.at(-1)?.path);
    }
    // A sequential name may end in a slash, since the counter completes it.
    const paths = operations.map((it) => (it.type === 'create' && it.sequential ? `${it.path}0` : it.path));
    const results = await this.#submit('write', paths, (session) => session.multi(rooted));
    return results.map((result) => ({ ...result, path: result.path.slice(this.#chroot.length) || '/' }));
  }

  /** Creates the znode and its parents, empty and persistent, where they are missing. */
  ensurePath(path: string): Promise<void> {
    return this.#ensureServerPath(this.#toServer(path));
  }

  /**
   * Calls `listener` whenever the znode may have been created, changed or deleted: read it again.
   * Any read made after this call is covered. The listener is not called to begin with.
   */
  watchData(path: string, listener: () => void): Watch {
    return this.#watch('data', path, listener);
  }

  /** As `watchData`, for the list of children. The znode need not exist yet. */
  watchChildren(path: string, listener: () => void): Watch {
    return this.#watch('children', path, listener);
  }

  /** Ends the session and its ephemeral znodes, letting requests in flight finish. Never hangs or fails. */
  async close(): Promise<void> {
    const error = (this.#endedWith ??= new ZooKeeperError('SESSION_CLOSED'));
    this.#watches.clear();
    this.#requests.rejectWaiting(error);
    await this.#keeper.close();
    this.#requests.rejectAll(error);
  }

  async #ensureServerPath(path: string): Promise<void> {
    if (path === '' || path === '/') return;
    while (!(await this.#submit('read', [path], (session) => session.exists(path, false)))) {
      try {
        await this.#submit('write', [path], (session) =>
          session.multi([this.#withAcl({ type: 'create', path })]),
        );
        return;
      } catch (error) {
        if (hasErrorCode(error, 'NO_NODE'))
          await this.#ensureServerPath(path.slice(0, path.lastIndexOf('/')));
        else if (!hasErrorCode(error, 'NODE_EXISTS', 'OUTCOME_UNKNOWN')) throw error;
      }
    }
  }

  /** The chroot's parents stay open, since other clusters may come to share them. */
  #withAcl(rooted: Operation): Operation {
    if (!this.#setsAcls || rooted.type !== 'create' || !rooted.path.startsWith(this.#chroot)) return rooted;
    return { ...rooted, acl: rooted.acl ?? securedAclOf(rooted.path.slice(this.#chroot.length)) };
  }

  #watch(kind: WatchKind, path: string, listener: () => void): Watch {
    if (!isValidPath(path)) throw new ZooKeeperError('BAD_ARGUMENTS', path);
    return this.#watches.add(kind, this.#toServer(path), listener);
  }

  #arm(kind: WatchKind, path: string): void {
    // Only `exists` can watch a znode that is missing.
    const armed: Promise<unknown>[] = [this.#submit('read', [], (session) => session.exists(path, true))];
    if (kind === 'children')
      armed.push(this.#submit('read', [], (session) => session.getChildren(path, true)));
    // Whatever stops a watch from being set also fails the owner's own read, which reports it.
    void Promise.allSettled(armed);
  }

  #submit<T>(
    kind: 'read' | 'write',
    paths: readonly string[],
    send: (session: ZooKeeperSession) => Promise<T>,
  ): Promise<T> {
    // After a pause, a call can come before the timer that would notice.
    this.#keeper.expireIfOverdue();
    if (this.#endedWith) return Promise.reject(this.#endedWith);
    const index = paths.findIndex((path) => !isValidPath(path));
    if (index >= 0) return Promise.reject(new ZooKeeperError('BAD_ARGUMENTS', paths[index], index));
    return this.#requests.submit(kind, () => this.#keeper.track(kind, send(this.#keeper.session)));
  }

  #toServer(path: string): string {
    return path === '/' ? this.#chroot || '/' : this.#chroot + path;
  }
}
