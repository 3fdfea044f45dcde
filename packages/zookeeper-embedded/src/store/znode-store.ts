import type { Clock, Random } from '@odradek/platform';
import { formatSessionId, ZooKeeperError } from '@odradek/zookeeper';
import type { Identities } from './access-control.ts';
import { DataTree, type TreeOperation, type TreeResult, type ZnodeRecord } from './data-tree.ts';
import { type TreeEvent, WatchTable } from './watch-table.ts';

export interface Session {
  readonly id: string;
  /** In hexadecimal. Whoever resumes the session must show it. */
  readonly password: string;
  readonly timeoutMs: number;
}

/** Each takes one zxid. Replaying them in order on a snapshot gives the same store. */
export type Change =
  | { readonly type: 'openSession'; readonly session: Session }
  | { readonly type: 'closeSession'; readonly sessionId: string }
  | {
      readonly type: 'write';
      readonly sessionId: string;
      readonly timeMs: number;
      readonly operations: readonly TreeOperation[];
    };

export interface Snapshot {
  readonly zxid: number;
  readonly sessions: readonly Session[];
  readonly znodes: readonly (readonly [string, ZnodeRecord])[];
}

export interface StorePlatform {
  readonly clock: Pick<Clock, 'nowMs' | 'monotonicMs'>;
  readonly random: Random;
}

/** A one-node ZooKeeper's state: znodes, sessions and watches. It does no I/O and sets no timer. */
export class ZnodeStore {
  /** For reading. */
  readonly tree: DataTree;
  readonly watches = new WatchTable();
  /** Hears of each change before any watcher does. */
  onChange: (change: Change) => void = () => undefined;

  readonly #platform: StorePlatform;
  readonly #sessions = new Map<string, { session: Session; heardAtMs: number }>();
  #zxid: number;

  /** Restored sessions get their whole timeout anew. */
  constructor(platform: StorePlatform, snapshot?: Snapshot) {
    this.#platform = platform;
    this.tree = new DataTree(snapshot?.znodes);
    this.#zxid = snapshot?.zxid ?? 0;
    for (const session of snapshot?.sessions ?? []) this.#addSession(session);
  }

  get zxid(): number {
    return this.#zxid;
  }

  openSession(timeoutMs: number): Session {
    const { random } = this.#platform;
    // The top byte is the server's id, as in ZooKeeper.
    const id = formatSessionId((1n << 56n) | (random.bytes(8).readBigUInt64BE() >> 8n));
    const session = { id, password: random.bytes(16).toString('hex'), timeoutMs };
    this.commit({ type: 'openSession', session });
    return session;
  }

  /** Undefined once it has ended. */
  session(id: string): Session | undefined {
    return this.#sessions.get(id)?.session;
  }

  touchSession(id: string): void {
    const entry = this.#sessions.get(id);
    if (entry) entry.heardAtMs = this.#platform.clock.monotonicMs();
  }

  /** After an outage, in which no client could be heard. */
  renewSessions(): void {
    for (const id of this.#sessions.keys()) this.touchSession(id);
  }

  /** Removes its ephemeral znodes too. */
  closeSession(sessionId: string): void {
    if (this.#sessions.has(sessionId)) this.commit({ type: 'closeSession', sessionId });
  }

  /** The sessions that have been silent for their timeout. The caller closes them. */
  overdueSessions(): string[] {
    const nowMs = this.#platform.clock.monotonicMs();
    return [...this.#sessions.values()]
      .filter(({ session, heardAtMs }) => nowMs - heardAtMs >= session.timeoutMs)
      .map(({ session }) => session.id);
  }

  /** Applies every operation, or throws a ZooKeeperError and changes nothing. */
  write(sessionId: string, operations: readonly TreeOperation[], identities: Identities = []): TreeResult[] {
    if (!this.#sessions.has(sessionId)) throw new ZooKeeperError('SESSION_EXPIRED');
    return this.commit(
      { type: 'write', sessionId, timeMs: this.#platform.clock.nowMs(), operations },
      identities,
    );
  }

  commit(change: Change, identities?: Identities): TreeResult[] {
    const { results, events } = this.#apply(change, this.#zxid + 1, identities);
    this.#zxid += 1;
    this.onChange(change);
    for (const event of events) this.watches.trigger(event);
    return results;
  }

  snapshot(): Snapshot {
    const sessions = [...this.#sessions.values()].map(({ session }) => session);
    return { zxid: this.#zxid, sessions, znodes: [...this.tree.records()] };
  }

  #apply(
    change: Change,
    zxid: number,
    identities?: Identities,
  ): { results: TreeResult[]; events: TreeEvent[] } {
    switch (change.type) {
      case 'write':
        return this.tree.apply({ ...change, zxid }, identities);
      case 'openSession':
        this.#addSession(change.session);
        return { results: [], events: [] };
      case 'closeSession': {
        const { sessionId } = change;
        this.#sessions.delete(sessionId);
        const operations = this.tree
          .ephemeralsOf(sessionId)
          .map((path) => ({ type: 'remove', path }) as const);
        return this.tree.apply({ zxid, timeMs: 0, sessionId, operations });
      }
    }
  }

  #addSession(session: Session): void {
    this.#sessions.set(session.id, { session, heardAtMs: this.#platform.clock.monotonicMs() });
  }
}
