import { join } from 'node:path';
import type { TracedRequest, TraceGap, TraceOptions, TraceStatus } from '../api.ts';
import { type Aim, matchesHeader, partMatcher } from '../faults/aim.ts';
import type { TraceSettings } from '../faults/broker-faults.ts';
import { type Entry, unpack } from './packed-entries.ts';
import { type Line, TraceReader } from './trace-file.ts';

const DEFAULT_SETTINGS: TraceSettings = { enabled: true, records: false, maxBytes: 32 * 1024 * 1024 };
/** More than this between the clocks, and the machine has slept or its time was set. */
const MAX_DRIFT_MS = 1000;
const MAX_GAPS = 1000;

export interface Filter extends Aim {
  readonly error?: string | true;
  readonly fault?: number | true;
  readonly cursor?: number;
}

export interface Selection extends TraceStatus {
  readonly requests: readonly TracedRequest[];
}

/** A broker's process, as it was before the files were read. */
export interface TraceSource {
  readonly brokerId: number;
  /** Undefined while it is stopped. */
  readonly pid: number | undefined;
  readonly hasFlushed: boolean;
}

interface Stored {
  readonly request: TracedRequest;
  /** Those that struck it before the one that it shows. */
  readonly earlierFaultIds: readonly number[] | undefined;
  readonly sizeBytes: number;
}

interface BrokerTrace {
  readonly reader: TraceReader;
  total: number;
  /** The last line of the run that is not known to be over. */
  last: Omit<Line, 'ended' | 'pending'> | undefined;
  readonly pending: Map<string, Stored>;
  /** It runs, and may hold entries that it could not be made to write. */
  isBehind: boolean;
}

const keyOf = ({ connection, correlationId, startUs }: Entry): string =>
  `${connection} ${correlationId} ${startUs}`;
const byArrival = (left: TracedRequest, right: TracedRequest): number => left.timeMs - right.timeMs;

function matches(filter: Filter, { request, earlierFaultIds = [] }: Stored): boolean {
  const { error, fault } = filter;
  if (!matchesHeader(filter, request.broker, request.api, request.clientId)) return false;
  const isWanted = (id: number): boolean => fault === true || fault === id;
  if (fault !== undefined && !(request.fault && [...earlierFaultIds, request.fault.id].some(isWanted)))
    return false;
  const hasError = (part: { readonly error?: string }): boolean =>
    part.error !== undefined && (error === true || error === part.error);
  if (error !== undefined && !hasError(request) && !request.partitions.some(hasError)) return false;

  const matchesPart = partMatcher(filter, request.clientId);
  if (!matchesPart) return true;
  const orNone = <T>(items: readonly T[]): readonly (T | undefined)[] =>
    items.length > 0 ? items : [undefined];
  const parts = [...request.partitions, ...orNone(request.topics).map((topic) => ({ topic }))];
  return orNone(request.groups).some((group) =>
    orNone(request.transactionalIds).some((transactionalId) =>
      parts.some((part) => matchesPart({ ...part, group, transactionalId })),
    ),
  );
}

/**
 * The brokers' traces as one, in the process that owns the cluster. It reads their files only when it is asked. Each
 * entry, each one that was dropped and each gap takes the next position, and a cursor is a position.
 */
export class ClusterTrace {
  settings = DEFAULT_SETTINGS;
  readonly #directory: string;
  readonly #brokers = new Map<number, BrokerTrace>();
  #stored: (Stored & { readonly position: number })[] = [];
  #storedBytes = 0;
  #gaps: { readonly gap: TraceGap; readonly position: number }[] = [];
  #nextPosition = 0;
  #clearedAt = 0;
  /** One for all brokers, so that their times can be compared. */
  #epochOffsetMs = -Infinity;

  constructor(directory: string, options: TraceOptions = {}) {
    this.#directory = directory;
    this.configure(options);
  }

  configure(options: TraceOptions): void {
    const {
      enabled = this.settings.enabled,
      records = this.settings.records,
      maxBytes = this.settings.maxBytes,
    } = options;
    this.settings = { enabled, records, maxBytes };
  }

  directoryOf(brokerId: number): string {
    return join(this.#directory, `trace-${brokerId}`);
  }

  /** Takes in what the brokers have written. */
  read(sources: readonly TraceSource[]): void {
    const arrived = sources.flatMap((source) => this.#readBroker(source));
    const endOf = ({ request }: Stored): number => request.timeMs + request.durationMs;
    for (const each of arrived.sort((left, right) => endOf(left) - endOf(right))) {
      this.#stored.push({ ...each, position: this.#nextPosition++ });
      this.#storedBytes += each.sizeBytes;
    }
    let excess = 0;
    while (this.#storedBytes > this.settings.maxBytes && excess < this.#stored.length)
      this.#storedBytes -= this.#stored[excess++]?.sizeBytes ?? 0;
    if (excess > 0) this.#stored = this.#stored.slice(excess);
  }

  select(filter: Filter): Selection {
    const from = Math.min(filter.cursor ?? this.#clearedAt, this.#nextPosition);
    const stored = this.#stored.slice(this.#stored.findLastIndex(({ position }) => position < from) + 1);
    const gaps = this.#gaps.filter(({ position }) => position >= from).map(({ gap }) => gap);
    const dropped = this.#nextPosition - from - stored.length - gaps.length;
    for (const [brokerId, { last, isBehind }] of this.#brokers)
      if (last && isBehind) gaps.push(this.#gapAfter(brokerId, last));
    const pick = (all: readonly Stored[]): TracedRequest[] =>
      all
        .filter((each) => matches(filter, each))
        .map(({ request }) => request)
        .sort(byArrival);
    return {
      requests: pick(stored),
      pending: pick([...this.#brokers.values()].flatMap(({ pending }) => [...pending.values()])),
      cursor: this.#nextPosition,
      dropped,
      gaps,
    };
  }

  /** Hides what has been read, but not from a reader that follows with a cursor and has yet to get it. */
  clear(): void {
    this.#clearedAt = this.#nextPosition;
  }

  #readBroker({ brokerId, pid, hasFlushed }: TraceSource): Stored[] {
    const trace: BrokerTrace = this.#brokers.get(brokerId) ?? {
      reader: new TraceReader(this.directoryOf(brokerId)),
      total: 0,
      last: undefined,
      pending: new Map(),
      isBehind: false,
    };
    this.#brokers.set(brokerId, trace);
    const arrived: Stored[] = [];
    const endRun = ({ last, pending }: BrokerTrace): void => {
      for (const each of pending.values()) arrived.push(each);
      pending.clear();
      trace.last = undefined;
      if (!last || last.state === 'ended' || !this.settings.enabled) return;
      this.#gaps = [
        ...this.#gaps.slice(1 - MAX_GAPS),
        { gap: this.#gapAfter(brokerId, last), position: this.#nextPosition++ },
      ];
    };

    for (const { line, sizeBytes } of trace.reader.read()) {
      const { ended, pending, ...last } = line;
      if (Math.abs(line.epochOffsetMs - this.#epochOffsetMs) > MAX_DRIFT_MS)
        this.#epochOffsetMs = line.epochOffsetMs;
      if (trace.last?.pid !== line.pid) endRun(trace);
      const lostCount = Math.max(line.total - ended.count - trace.total, 0);
      this.#nextPosition += lostCount;
      // Their ends may be among the lost.
      if (lostCount > 0) trace.pending.clear();
      [trace.total, trace.last] = [line.total, last];
      const shareBytes = Math.ceil(sizeBytes / (ended.count + pending.count));
      const store = (entry: Entry): Stored => ({
        request: this.#expand(brokerId, entry),
        earlierFaultIds: entry.details?.earlierFaultIds,
        sizeBytes: shareBytes,
      });
      for (const entry of unpack(ended)) {
        if (trace.pending.size > 0) trace.pending.delete(keyOf(entry));
        arrived.push(store(entry));
      }
      for (const entry of unpack(pending)) trace.pending.set(keyOf(entry), store(entry));
    }
    if (trace.last?.pid !== pid) endRun(trace);
    trace.isBehind = !hasFlushed && trace.last?.state === 'buffering';
    return arrived;
  }

  #gapAfter(broker: number, { timeUs, state }: NonNullable<BrokerTrace['last']>): TraceGap {
    return { broker, timeMs: this.#toTimeMs(timeUs), mayLack: state === 'buffering' ? 'any' : 'unanswered' };
  }

  #expand(broker: number, { startUs, durationUs, details, ...entry }: Entry): TracedRequest {
    const { topics = [], groups = [], transactionalIds = [], ...shown } = details ?? {};
    delete shown.earlierFaultIds;
    const { partitions } = entry;
    return {
      timeMs: this.#toTimeMs(startUs),
      durationMs: durationUs / 1000,
      broker,
      ...entry,
      ...shown,
      topics: [...new Set([...topics, ...partitions.map(({ topic }) => topic)])],
      groups,
      transactionalIds,
    };
  }

  #toTimeMs(timeUs: number): number {
    return Math.round(timeUs + this.#epochOffsetMs * 1000) / 1000;
  }
}
