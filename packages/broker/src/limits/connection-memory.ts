import type { Socket } from '@odradek/platform';
import type { Account, Budget, Holder } from './budget.ts';
import type { ClientLimits } from './client-limits.ts';
import type { Limit } from './limit-reporter.ts';

/** A queued part or a request in flight costs objects on the heap, however few its bytes. */
const MIN_CHARGE_BYTES = 2048;
/** A fetch may always hold this much, so that a full budget does not slow consumers to a batch at a time. */
const MIN_FETCH_BYTES = 1024 * 1024;
const FETCH_SHARE_OF_FREE_BYTES = 0.25;

export interface RequestSize {
  readonly frameBytes: number;
  readonly entryCount: number;
}

type Drop = (limit: Limit, reason: string) => void;

/** What one connection holds of the broker's budgets. */
export class ConnectionMemory {
  readonly #limits: ClientLimits;
  readonly #socket: Socket;
  readonly #drop: Drop;
  readonly #entries: Account;
  #requests: Account;
  #responses: Account;
  #isReleased = false;
  #inFlightBytes = 0;
  #inFlightEntries = 0;
  /** Records that a fetch has read and not yet answered with. */
  #fetchedBytes = 0;
  /** Written since the socket's queue was last empty. */
  #unsentPartCount = 0;

  constructor(limits: ClientLimits, socket: Socket, drop: Drop, isAuthenticated = true) {
    this.#limits = limits;
    this.#socket = socket;
    this.#drop = drop;
    this.#entries = limits.requestEntries.open(this.#holder('queued.entries', 'entries of requests'));
    [this.#requests, this.#responses] = this.#openByteAccounts(isAuthenticated);
  }

  /** Moves to the budgets of those that have logged in. */
  noteLogin(): void {
    if (this.#isReleased) return;
    this.#requests.close();
    this.#responses.close();
    [this.#requests, this.#responses] = this.#openByteAccounts(true);
  }

  get inFlightBytes(): number {
    return this.#inFlightBytes;
  }

  startRequest({ frameBytes, entryCount }: RequestSize, nowMs: number): void {
    this.#inFlightBytes += Math.max(frameBytes, MIN_CHARGE_BYTES);
    this.#inFlightEntries += entryCount;
    this.#requests.noteProgress(nowMs);
    this.#entries.noteProgress(nowMs);
  }

  finishRequest({ frameBytes, entryCount }: RequestSize): void {
    this.#inFlightBytes -= Math.max(frameBytes, MIN_CHARGE_BYTES);
    this.#inFlightEntries -= entryCount;
    this.#fetchedBytes = 0;
  }

  /** Comes before the write: over TLS the queue is never empty just after one. */
  noteWrite(partCount: number): void {
    if (!this.#socket.unsentBytes) this.#unsentPartCount = 0;
    this.#unsentPartCount += partCount;
  }

  /** Returns how much the fetch may hold in all. Fetches shrink as the budget fills, so readers rarely exhaust it. */
  holdFetched(bytes: number): number {
    this.#fetchedBytes = bytes;
    this.#responses.set(this.#responseBytes());
    const { limit, used } = this.#limits.responseBytes;
    return Math.max(Math.floor((limit - used) * FETCH_SHARE_OF_FREE_BYTES), MIN_FETCH_BYTES);
  }

  /** Brings the budgets up to date, which may drop this connection. */
  settle(waitingBytes: number): void {
    this.#requests.set(waitingBytes + this.#inFlightBytes);
    this.#entries.set(this.#inFlightEntries);
    this.#responses.set(this.#responseBytes());
  }

  release(): void {
    this.#isReleased = true;
    this.#requests.close();
    this.#entries.close();
    this.#responses.close();
  }

  #openByteAccounts(isAuthenticated: boolean): [requests: Account, responses: Account] {
    const open = (budget: Budget, limit: Limit, what: string, measure?: () => number): Account =>
      isAuthenticated
        ? budget.open({ ...this.#holder(limit, what), measure })
        : this.#limits.unauthenticatedBytes.open({
            ...this.#holder('queued.unauthenticated.bytes', what),
            measure,
          });
    const { requestBytes, responseBytes } = this.#limits;
    return [
      open(requestBytes, 'queued.max.request.bytes', 'bytes of requests'),
      open(responseBytes, 'queued.max.response.bytes', 'bytes of responses', () => this.#responseBytes()),
    ];
  }

  #holder(limit: Limit, what: string): Holder {
    return {
      drop: (amount) => this.#drop(limit, `it holds ${amount} ${what}, and the broker has no room for more`),
    };
  }

  #responseBytes(): number {
    const unsentBytes = this.#socket.unsentBytes ?? 0;
    if (unsentBytes === 0) this.#unsentPartCount = 0;
    return this.#fetchedBytes + Math.max(unsentBytes, this.#unsentPartCount * MIN_CHARGE_BYTES);
  }
}
