import { performance } from 'node:perf_hooks';
import {
  ANONYMOUS,
  CLOSE_CONNECTION,
  type Exchange,
  type RefusedRequest,
  type Reply,
  type Stage,
} from '@odradek/broker';
import { type Api, FetchApi } from '@odradek/protocol';
import type { AimedFault, TraceSettings } from '../faults/broker-faults.ts';
import { type Entry, EntryPacker } from './packed-entries.ts';
import { detailsOf, noteReply, noteRequest } from './trace-entry.ts';
import { type Line, TraceWriter } from './trace-file.ts';

// A write costs far more than an entry. While writes are left, each request is written before it is answered.
const MAX_PROMPT_WRITES = 1000;
const PROMPT_WRITES_PER_MS = 0.01;
const FLUSH_INTERVAL_MS = 50;
const MAX_BUFFERED_NUMBERS = 16_000;
/** A busy broker writes a request that has yet to end only if it has waited this long. */
const LONG_WAIT_US = 500_000;

type Connection = Exchange['connection'];

interface Started {
  readonly entry: Entry;
  /** Whether its handler is done. Its answer may still wait behind an earlier one. */
  isDone: boolean;
  isWritten: boolean;
}

interface ConnectionState {
  readonly id: number;
  /** In the order of arrival, which is the order of the answers. */
  readonly started: Started[];
  isHungUp: boolean;
}

/** What to add to `performance.now()` for the clock that all processes of the machine share. */
function machineClockOffsetMs(): number {
  // The process may lose its core between two readings, which only ever makes the difference larger.
  const differences = Array.from(
    { length: 8 },
    () => -performance.now() + Number(process.hrtime.bigint()) / 1e6,
  );
  return Math.min(...differences);
}

/** The first stage of a broker's pipeline, which sees what each client sent and what it got. */
export class TraceStage {
  readonly #writer: TraceWriter;
  readonly #onError: (error: unknown) => void;
  readonly #clockOffsetMs = machineClockOffsetMs();
  readonly #connections = new Map<Connection, ConnectionState>();
  #settings: TraceSettings;
  #connectionCount = 0;
  #total: number;
  #ended = new EntryPacker();
  #promptWrites = MAX_PROMPT_WRITES;
  #lastWriteMs = 0;
  #isTimerSet = false;
  #hasFailed = false;

  constructor(directory: string, settings: TraceSettings, onError: (error: unknown) => void) {
    this.#writer = new TraceWriter(directory);
    this.#settings = settings;
    this.#onError = onError;
    this.#total = this.#writer.earlierTotal;
    this.#write();
  }

  configure(settings: TraceSettings): void {
    this.#settings = settings;
    if (settings.records) this.flush();
  }

  readonly stage: Stage = (exchange, next) => {
    if (!this.#settings.enabled) return next(exchange);
    const { connection, handler } = exchange;
    const state = this.#stateOf(connection);
    const entry = this.#newEntry(state, handler.api.name, exchange);
    const started = { entry, isDone: false, isWritten: false };
    noteRequest(entry, exchange, this.#settings.records);
    state.started.push(started);

    const outcome = next(exchange);
    if (!(outcome instanceof Promise)) this.#finish(state, started, exchange, outcome);
    else {
      // Registered first, so it runs before the answer is encoded, and adds no step to the answer's way.
      void outcome.then((reply: Reply<Api>) => this.#finish(state, started, exchange, reply));
      if (handler.api !== FetchApi) this.#flushSoon();
    }
    return outcome;
  };

  readonly noteRefusal = (request: RefusedRequest): void => {
    if (!this.#settings.enabled) return;
    const state = this.#stateOf(request.connection);
    const entry = this.#newEntry(state, request.apiName, request);
    Object.assign(entry, { outcome: 'refused', details: { error: 'UNSUPPORTED_VERSION' } });
    state.started.push({ entry, isDone: true, isWritten: false });
    this.#endInOrder(state, request.connection);
  };

  noteFault(exchange: Exchange, { id, action }: AimedFault, reply?: Reply<Api>): void {
    const startUs = this.#toUs(exchange.startedAtMs);
    const isIt = ({ entry }: Started): boolean =>
      entry.startUs === startUs && entry.correlationId === exchange.correlationId;
    const started = this.#connections.get(exchange.connection)?.started.findLast(isIt);
    if (!started) return;
    const details = detailsOf(started.entry);
    if (details.fault) (details.earlierFaultIds ??= []).push(details.fault.id);
    details.fault = { id, action };
    started.isWritten = false;
    // What a fetch has read counts only once it is sent.
    if (reply !== undefined && typeof reply !== 'symbol' && exchange.handler.api !== FetchApi)
      noteReply(started.entry, exchange, reply);
    this.#flushSoon();
  }

  /** Writes all that it knows, with the requests that have yet to end. */
  flush(state?: 'ended'): void {
    const pending = this.#takePending(() => true);
    if (state || pending.count > 0 || this.#ended.count > 0 || this.#promptWrites < 1)
      this.#write(pending, state);
  }

  #stateOf(connection: Connection): ConnectionState {
    const known = this.#connections.get(connection);
    if (known) return known;
    const state: ConnectionState = { id: ++this.#connectionCount, started: [], isHungUp: false };
    this.#connections.set(connection, state);
    // What a client sent before it hung up still takes effect, so its state stays for a moment.
    connection.onClose(() => this.#flushSoon());
    return state;
  }

  #newEntry(state: ConnectionState, api: string, request: Exchange | RefusedRequest): Entry {
    const { principal } = request.connection;
    return {
      startUs: this.#toUs(request.startedAtMs),
      durationUs: 0,
      connection: state.id,
      correlationId: request.correlationId,
      clientId: request.clientId ?? '',
      principal: principal === ANONYMOUS ? undefined : principal,
      api,
      version: request.apiVersion,
      outcome: 'unanswered',
      acks: undefined,
      partitions: [],
      details: undefined,
    };
  }

  #finish(state: ConnectionState, started: Started, exchange: Exchange, reply: Reply<Api>): void {
    if (typeof reply !== 'symbol') noteReply(started.entry, exchange, reply);
    else started.entry.outcome = reply === CLOSE_CONNECTION ? 'disconnected' : 'unacknowledged';
    started.isDone = true;
    this.#endInOrder(state, exchange.connection);
  }

  /** An answer that waits behind a closing never leaves, so a request ends only when the earlier ones have. */
  #endInOrder(state: ConnectionState, connection: Connection): void {
    const nowUs = this.#toUs(performance.now());
    for (let first; (first = state.started[0])?.isDone; state.started.shift()) {
      const { entry } = first;
      state.isHungUp ||= entry.outcome === 'disconnected' || connection.isClosed || connection.isDropped;
      if (entry.outcome === 'unanswered') entry.outcome = state.isHungUp ? 'disconnected' : 'answered';
      entry.durationUs = nowUs - entry.startUs;
      this.#ended.add(entry);
    }
    if (connection.isClosed) this.#flushSoon();
    const { count, numbers } = this.#ended;
    if (numbers.length >= MAX_BUFFERED_NUMBERS || (count > 0 && this.#promptWrites >= 1)) this.#write();
  }

  #takePending(isDue: (entry: Entry, waitedUs: number) => boolean): EntryPacker {
    const nowUs = this.#toUs(performance.now());
    const pending = new EntryPacker();
    for (const [connection, { started }] of this.#connections) {
      if (connection.isClosed && started.length === 0) this.#connections.delete(connection);
      for (const each of started) {
        const waitedUs = nowUs - each.entry.startUs;
        if (each.isWritten || !isDue(each.entry, waitedUs)) continue;
        each.isWritten = true;
        pending.add({ ...each.entry, outcome: 'unanswered', durationUs: waitedUs });
      }
    }
    return pending;
  }

  #flushSoon(): void {
    if (!this.#isTimerSet) setTimeout(this.#onTimer, FLUSH_INTERVAL_MS).unref();
    this.#isTimerSet = true;
  }

  /** Requests that wait are written too, so that they show if the broker dies. Waiting is routine for a fetch. */
  readonly #onTimer = (): void => {
    this.#isTimerSet = false;
    const isBuffering = this.#promptWrites < 1;
    const pending = this.#takePending(
      ({ api, details }, waitedUs) =>
        details?.fault !== undefined || (api !== FetchApi.name && (!isBuffering || waitedUs > LONG_WAIT_US)),
    );
    if (pending.count === 0 && !isBuffering) return;
    this.#write(pending);
    if (isBuffering) this.#flushSoon();
  };

  #write(pending = new EntryPacker(), finalState?: 'ended'): void {
    const nowMs = performance.now();
    const ended = this.#ended;
    const spent = ended.count > 0 && this.#promptWrites >= 1 ? 1 : 0;
    // Whoever asks for the records wants all the evidence, at any price.
    const earned = this.#settings.records ? Infinity : (nowMs - this.#lastWriteMs) * PROMPT_WRITES_PER_MS;
    this.#promptWrites = Math.min(this.#promptWrites + earned - spent, MAX_PROMPT_WRITES);
    this.#lastWriteMs = nowMs;
    this.#ended = new EntryPacker();
    this.#total += ended.count;
    const state: Line['state'] = finalState ?? (this.#promptWrites >= 1 ? 'prompt' : 'buffering');
    if (state === 'buffering') this.#flushSoon();
    const epochOffsetMs = Math.round(Date.now() - performance.now() - this.#clockOffsetMs);
    const line = {
      pid: process.pid,
      timeUs: this.#toUs(nowMs),
      epochOffsetMs,
      total: this.#total,
      state,
      ended,
      pending,
    };
    try {
      this.#writer.write(line, this.#settings.maxBytes);
    } catch (error) {
      // The next line that is written shows by its total how many were lost.
      if (!this.#hasFailed) this.#onError(error);
      this.#hasFailed = true;
    }
  }

  #toUs(monotonicMs: number): number {
    return Math.round((monotonicMs + this.#clockOffsetMs) * 1000);
  }
}
