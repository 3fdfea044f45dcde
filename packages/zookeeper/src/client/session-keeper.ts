import assert from 'node:assert/strict';
import {
  type Address,
  deferred,
  formatAddress,
  randomBelow,
  repeat,
  type ThreadPlatform,
  type Timer,
} from '@odradek/platform';
import type { DigestCredentials } from '../credentials.ts';
import { hasErrorCode } from '../errors.ts';
import type { SessionHandlers, ZooKeeperConnector, ZooKeeperSession } from '../session.ts';
import { ANY_VERSION, NO_OWNER, type WatchEvent } from '../znode.ts';
import { SessionLease } from './session-lease.ts';

const HEARTBEATS_PER_TIMEOUT = 10;
/** A write costs every server of the ensemble a sync of its log. */
const HEARTBEATS_PER_WRITE = 2;
/** Sessions start at a random server, and at a random one of its name's addresses. */
const MAX_FIRST_DIAL = 1000;
const FIRST_HANDSHAKE_DEADLINE_MS = 1000;
const FIRST_BACKOFF_MS = 10;
const MAX_BACKOFF_MS = 200;
const CLOSE_DEADLINE_MS = 1000;

export type ClientPlatform = Pick<ThreadPlatform, 'clock' | 'random' | 'logger'>;

export interface KeeperListener {
  onConnected(): void;
  onConnectionLost(): void;
  onExpired(): void;
  onWatchEvent(event: WatchEvent): void;
}

/** Keeps one session alive: dials the servers in turn, heartbeats, and decides when the session is lost. */
export class SessionKeeper {
  readonly session: ZooKeeperSession;
  readonly lease = new SessionLease();
  sessionId = NO_OWNER;
  timeoutMs: number;

  readonly #platform: ClientPlatform;
  readonly #servers: readonly Address[];
  readonly #listener: KeeperListener;
  readonly #ended = deferred();
  #link: 'down' | 'dialling' | 'up' = 'down';
  #ending = false;
  #dialNumber: number;
  #failedAttempts = 0;
  #handshakeDeadlineMs = FIRST_HANDSHAKE_DEADLINE_MS;
  #dialledAtMs = 0;
  /** When the last answered request was sent. */
  #heardAtMs = Infinity;
  /** Set by `hold`. */
  #onRenewed: (() => void) | undefined;
  #heartbeatCount = 0;
  /** Since when a heartbeat has been waiting with no reply to anything. */
  #silentSinceMs: number | undefined;
  /** The one timer that the link's state needs: backoff, handshake deadline, heartbeat or close deadline. */
  #linkTimer: Timer | undefined;
  #expiryTimer: Timer | undefined;

  constructor(
    platform: ClientPlatform,
    connector: ZooKeeperConnector,
    target: { servers: readonly Address[]; timeoutMs: number; credentials?: DigestCredentials },
    listener: KeeperListener,
  ) {
    this.#platform = platform;
    this.#servers = target.servers;
    this.#dialNumber = randomBelow(platform.random, MAX_FIRST_DIAL);
    this.#listener = listener;
    this.timeoutMs = target.timeoutMs;
    const handlers: SessionHandlers = {
      onConnected: (sessionId, timeoutMs) => this.#onConnected(sessionId, timeoutMs),
      onDisconnected: () => this.#onDisconnected(),
      onExpired: () => this.#expire('the server ended it'),
      onWatchEvent: (event) => listener.onWatchEvent(event),
    };
    this.session = connector.createSession(target.timeoutMs, handlers, target.credentials);
    this.#dial();
  }

  get isConnected(): boolean {
    return this.#link === 'up' && !this.#ending;
  }

  /** From now on heartbeats renew the lease, and only a server's word ends the session. */
  hold(onRenewed: () => void): void {
    this.#onRenewed = onRenewed;
    this.#expiryTimer?.cancel();
    if (this.isConnected) this.#sendHeartbeat('write');
  }

  /** Takes a request that has just been sent, and counts its answer as a sign of life. */
  track<T>(kind: 'read' | 'write', request: Promise<T>): Promise<T> {
    const sentAtMs = this.#nowMs();
    const onAnswer = (): void => {
      this.#heardAtMs = Math.max(this.#heardAtMs, sentAtMs);
      this.#silentSinceMs = undefined;
      this.lease.onAnswered(kind, sentAtMs, this.#nowMs());
      if (kind === 'write' && !this.#ending) this.#onRenewed?.();
    };
    request.then(onAnswer, (error: unknown) => {
      if (hasErrorCode(error, 'SESSION_EXPIRED')) this.#expire('the server ended it');
      else onAnswer();
    });
    return request;
  }

  /** A server that we cannot reach cannot tell us of the expiry, so we work it out. */
  expireIfOverdue(): void {
    if (!this.#onRenewed && this.#nowMs() - this.#heardAtMs >= this.timeoutMs) {
      this.#expire(`no answer for ${this.timeoutMs} ms`);
    }
  }

  /** Resolves once no connection or timer is left. */
  close(): Promise<void> {
    if (this.#ending) return this.#ended.promise;
    this.#ending = true;
    this.#expiryTimer?.cancel();
    this.#setLinkTimer(undefined);
    if (this.#link === 'down') this.#ended.resolve();
    else if (this.#link === 'dialling') this.session.disconnect();
    else {
      this.#setLinkTimer(this.#platform.clock.schedule(CLOSE_DEADLINE_MS, () => this.session.disconnect()));
      this.session.close();
    }
    return this.#ended.promise;
  }

  #dial(): void {
    this.#dialNumber++;
    this.#link = 'dialling';
    this.#dialledAtMs = this.#nowMs();
    // A server that is starting can accept a connection and never answer it. A slow one gets longer next time.
    const deadlineMs = Math.min(this.#handshakeDeadlineMs, this.timeoutMs / 3);
    this.#setLinkTimer(
      this.#platform.clock.schedule(deadlineMs, () => {
        this.#handshakeDeadlineMs = deadlineMs * 2;
        this.session.disconnect();
      }),
    );
    this.session.connect(this.#server());
  }

  #onConnected(sessionId: string, timeoutMs: number): void {
    if (this.#ending) return;
    const isNew = this.sessionId === NO_OWNER;
    this.sessionId = sessionId;
    this.timeoutMs = timeoutMs;
    this.#link = 'up';
    this.#heardAtMs = this.#dialledAtMs;
    this.lease.onConnected(this.#dialledAtMs, timeoutMs, isNew);
    this.#silentSinceMs = undefined;
    this.#handshakeDeadlineMs = FIRST_HANDSHAKE_DEADLINE_MS;
    this.#setLinkTimer(
      repeat(this.#platform.clock, timeoutMs / HEARTBEATS_PER_TIMEOUT, () => this.#heartbeat()),
    );
    this.#platform.logger.info(
      { server: formatAddress(this.#server()), sessionId, timeoutMs },
      isNew ? 'Connected to ZooKeeper' : 'Reconnected to ZooKeeper',
    );
    if (this.#onRenewed) this.#sendHeartbeat('write');
    else this.#scheduleExpiry();
    this.#listener.onConnected();
  }

  #onDisconnected(): void {
    const wasUp = this.#link === 'up';
    this.#link = 'down';
    this.#setLinkTimer(undefined);
    if (this.#ending) {
      this.#ended.resolve();
      return;
    }
    this.#setLinkTimer(this.#platform.clock.schedule(this.#nextBackoffMs(), () => this.#dial()));
    if (!wasUp) return;
    this.#platform.logger.warn({ server: formatAddress(this.#server()) }, 'Lost the connection to ZooKeeper');
    this.#listener.onConnectionLost();
  }

  /** Every server is tried at once, and only then is there a pause. */
  #nextBackoffMs(): number {
    const rounds = this.#failedAttempts++ / this.#servers.length;
    if (rounds === 0 || !Number.isInteger(rounds)) return 0;
    const limitMs = Math.min(FIRST_BACKOFF_MS * 2 ** rounds, MAX_BACKOFF_MS);
    return (limitMs * (1 + this.#platform.random.fraction())) / 2;
  }

  #heartbeat(): void {
    this.expireIfOverdue();
    if (this.#ending) return;
    if (this.#silentSinceMs === undefined) {
      // Only a connection that has lasted resets the backoff: one that breaks at once must not make us spin.
      this.#failedAttempts = 0;
      const isWrite = this.#onRenewed && ++this.#heartbeatCount % HEARTBEATS_PER_WRITE === 0;
      this.#sendHeartbeat(isWrite ? 'write' : 'read');
    } else if (this.#nowMs() - this.#silentSinceMs >= this.timeoutMs / 2) {
      // Half-open. Enough of the timeout is left to resume the session elsewhere.
      this.session.disconnect();
    }
  }

  /** A multi that only checks changes nothing, yet goes through the quorum, even to be refused. */
  #sendHeartbeat(kind: 'read' | 'write'): void {
    this.#silentSinceMs ??= this.#nowMs();
    const heartbeat: Promise<unknown> =
      kind === 'read'
        ? this.session.exists('/', false)
        : this.session.multi([{ type: 'check', path: '/', version: ANY_VERSION }]);
    void this.track(kind, heartbeat);
  }

  #scheduleExpiry(): void {
    this.#expiryTimer?.cancel();
    const remainingMs = this.#heardAtMs + this.timeoutMs - this.#nowMs();
    this.#expiryTimer = this.#platform.clock.schedule(Math.max(remainingMs, 1), () => {
      this.expireIfOverdue();
      if (!this.#ending) this.#scheduleExpiry();
    });
  }

  #expire(reason: string): void {
    if (this.#ending) return;
    // Before there is a session, this is only a handshake that was not understood: try again.
    if (this.sessionId === NO_OWNER) {
      this.session.disconnect();
      return;
    }
    this.#platform.logger.warn({ sessionId: this.sessionId }, `The ZooKeeper session expired: ${reason}`);
    void this.close();
    this.#listener.onExpired();
  }

  #setLinkTimer(timer: Timer | undefined): void {
    this.#linkTimer?.cancel();
    this.#linkTimer = timer;
  }

  /** One name may stand for a whole ensemble. */
  #server(): Address {
    const server = this.#servers[this.#dialNumber % this.#servers.length];
    assert(server);
    return { ...server, turn: Math.floor(this.#dialNumber / this.#servers.length) };
  }

  #nowMs(): number {
    return this.#platform.clock.monotonicMs();
  }
}
