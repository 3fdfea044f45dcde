// What a check has seen, sorted by record. Nothing here, or in the verdict, does I/O.
import type { RecordPosition, TracedPartition, TracedRequest } from '../api.ts';
import { idOf, textOf } from './identity.ts';
import type { Settings } from './settings.ts';

/** A failure explains a second send if it came this long before the first, or later. */
const RETRY_WINDOW_MS = 1000;

export interface FedRecord extends RecordPosition {
  readonly id: string;
  readonly key: string | undefined;
  readonly timeMs: number;
}

export interface OutputRecord extends RecordPosition {
  readonly id: string | undefined;
}

/** One process of the application. */
export interface Run {
  readonly startMs: number;
  end?: { readonly timeMs: number; readonly exitCode: number; readonly wasKilled: boolean };
}

export interface BrokerDeath {
  readonly timeMs: number;
  readonly broker: number;
}

/** One record in one Produce request. */
export interface Send {
  readonly id: string | undefined;
  readonly key: string | undefined;
  readonly request: TracedRequest;
  readonly batch: TracedPartition;
  /** Where the broker stored it, if the trace knows. */
  readonly offset: number | undefined;
  readonly runIndex: number;
}

/** All that is known of one record that should be in the output. */
export interface RecordCase {
  readonly id: string;
  /** Records that share it should keep their order. */
  readonly orderKey: string | undefined;
  readonly fed?: FedRecord;
  readonly sends: Send[];
  readonly copies: RecordPosition[];
}

interface RequestPart {
  readonly request: TracedRequest;
  readonly part: TracedPartition;
}

export const errorOf = ({ request, batch }: Send): string | undefined =>
  batch.error ?? (request.partitions.some(({ error }) => error) ? undefined : request.error);

/** With acks=0, to have been sent is all that a producer learns. */
export const isAcknowledged = (send: Send): boolean =>
  ['answered', 'unacknowledged'].includes(send.request.outcome) && errorOf(send) === undefined;

export const isTransactional = ({ request }: Send): boolean => request.transactionalIds.length > 0;

/** Tells whether a send is known to have stored one of these copies. */
export function isAmong(copies: readonly RecordPosition[]): (send: Send) => boolean {
  const places = new Set(copies.map(({ partition, offset }) => `${partition} ${offset}`));
  return ({ batch, offset }) => places.has(`${batch.partition} ${String(offset)}`);
}

export const hasFailed = ({ outcome, error }: TracedRequest): boolean =>
  error !== undefined || outcome === 'disconnected' || outcome === 'unanswered';

/** Whatever became of its answer. A request that a broker died with may have been carried out too. */
export const wasCarriedOut = ({ outcome, error, fault }: TracedRequest): boolean =>
  error === undefined && outcome !== 'unanswered' && fault?.action !== 'disconnect';

export const byArrival = (left: TracedRequest, right: TracedRequest): number => left.timeMs - right.timeMs;

export class Evidence {
  readonly settings: Pick<Settings, 'input' | 'output' | 'match' | 'expect'>;
  readonly fed: FedRecord[] = [];
  readonly runs: Run[] = [];
  readonly brokerDeaths: BrokerDeath[] = [];
  readonly requests: TracedRequest[] = [];
  readonly sends: Send[] = [];
  /** As a read_committed consumer sees it, by partition and offset. */
  output: readonly OutputRecord[] = [];
  /** A producer alone is judged on what it first sent before this, since it may never stop. */
  cutoffMs = Infinity;
  /** Thousands of records may ask the same of the trace. */
  readonly #onInput = new Map<string, readonly RequestPart[]>();
  readonly #transactionEnds = new Map<TracedRequest, TracedRequest | undefined>();

  constructor(settings: Evidence['settings']) {
    this.settings = settings;
  }

  add(request: TracedRequest): void {
    this.requests.push(request);
    this.#onInput.clear();
    if (request.api === 'EndTxn') this.#transactionEnds.clear();
    for (const batch of request.api === 'Produce' ? request.partitions : []) {
      if (batch.topic !== this.settings.output) continue;
      for (const [index, record] of (batch.records ?? []).entries()) {
        this.sends.push({
          id: idOf(record, this.settings.match),
          key: textOf(record.key),
          request,
          batch,
          offset: batch.offset === undefined ? undefined : batch.offset + index,
          runIndex: this.runIndexAt(request.timeMs),
        });
      }
    }
  }

  runIndexAt(timeMs: number): number {
    return this.runs.findLastIndex(({ startMs }) => startMs <= timeMs);
  }

  /** The requests of one API that name a partition of the input, each with that partition's part. */
  onInput(api: string, partition: number): readonly RequestPart[] {
    const key = `${api} ${partition}`;
    const known = this.#onInput.get(key);
    if (known) return known;
    const isOurs = (part: TracedPartition): boolean =>
      part.topic === this.settings.input && part.partition === partition && part.error === undefined;
    const parts = this.requests
      .filter((request) => request.api === api)
      .sort(byArrival)
      .flatMap((request) => request.partitions.filter(isOurs).map((part) => ({ request, part })));
    this.#onInput.set(key, parts);
    return parts;
  }

  /** The request that ended a send's transaction. Without one, the transaction was aborted for it, or is open. */
  endOfTransaction({ request: produce, runIndex }: Send): TracedRequest | undefined {
    if (this.#transactionEnds.has(produce)) return this.#transactionEnds.get(produce);
    const { transactionalIds, timeMs } = produce;
    const ends = this.requests.filter(
      (request) =>
        request.api === 'EndTxn' &&
        request.transactionalIds[0] === transactionalIds[0] &&
        request.timeMs > timeMs &&
        this.runIndexAt(request.timeMs) === runIndex,
    );
    const end = ends.sort(byArrival).find(wasCarriedOut);
    this.#transactionEnds.set(produce, end);
    return end;
  }

  /** In the order in which they were fed, or first sent. */
  cases(): RecordCase[] {
    const sends = this.sends.toSorted((left, right) => byArrival(left.request, right.request));
    return this.settings.input === undefined ? this.#sentCases(sends) : this.#fedCases(sends);
  }

  /** A record that a producer sent twice with no failure to provoke it, and so probably two that look alike. */
  findLookalike(): string | undefined {
    const failures = this.requests.filter((it) => ['Produce', 'EndTxn'].includes(it.api) && hasFailed(it));
    const failedAtMs = [...failures, ...this.brokerDeaths].map(({ timeMs }) => timeMs);
    const isUnprovoked = ({ request: first }: Send, { request: second }: Send): boolean =>
      first === second ||
      !failedAtMs.some((it) => it >= first.timeMs - RETRY_WINDOW_MS && it <= second.timeMs);
    return this.cases().find(({ sends }) =>
      sends.some((send, index) => sends.slice(index + 1, index + 2).some((next) => isUnprovoked(send, next))),
    )?.id;
  }

  #fedCases(sends: readonly Send[]): RecordCase[] {
    const cases = new Map<string | undefined, RecordCase>();
    for (const fed of this.fed) {
      const orderKey = fed.key === undefined ? undefined : `${fed.partition} ${fed.key}`;
      cases.set(fed.id, { id: fed.id, orderKey, fed, sends: [], copies: [] });
    }
    for (const send of sends) cases.get(send.id)?.sends.push(send);
    for (const copy of this.output) cases.get(copy.id)?.copies.push(copy);
    return [...cases.values()];
  }

  /** A script is run again for each fault, and may send the same records each time. So each run is judged alone. */
  #sentCases(sends: readonly Send[]): RecordCase[] {
    const cases: RecordCase[] = [];
    const byId = new Map<string | undefined, RecordCase[]>();
    for (const send of sends) {
      const { id, key, runIndex } = send;
      if (id === undefined) continue;
      const namesakes = byId.get(id) ?? [];
      byId.set(id, namesakes);
      if (namesakes.at(-1)?.sends[0]?.runIndex !== runIndex) {
        const added = {
          id,
          orderKey: key === undefined ? undefined : `${runIndex} ${key}`,
          sends: [],
          copies: [],
        };
        namesakes.push(added);
        cases.push(added);
      }
      namesakes.at(-1)?.sends.push(send);
    }
    dealOut(this.output, byId);
    return cases.filter(({ sends: [first] }) => first && first.request.timeMs <= this.cutoffMs);
  }
}

/** An offset is given again after a truncation, so the last claim counts. With acks=0, no send has one. */
function dealOut(output: readonly OutputRecord[], byId: ReadonlyMap<string | undefined, RecordCase[]>): void {
  const claims = new Map<string, RecordCase>();
  const unplaced = new Map<RecordCase, { readonly count: number; readonly wasStruck: boolean }>();
  for (const each of [...byId.values()].flat()) {
    const { id, sends } = each;
    for (const { batch, offset } of sends) claims.set(`${batch.partition} ${String(offset)} ${id}`, each);
    unplaced.set(each, {
      count: sends.filter((it) => it.offset === undefined && !errorOf(it)).length,
      wasStruck: sends.some(({ request }) => request.fault),
    });
  }
  for (const copy of output) {
    const open = (byId.get(copy.id) ?? []).filter((it) => it.copies.length < (unplaced.get(it)?.count ?? 0));
    const owner =
      claims.get(`${copy.partition} ${copy.offset} ${String(copy.id)}`) ??
      open.find((it) => !unplaced.get(it)?.wasStruck) ??
      open[0];
    owner?.copies.push(copy);
  }
}
