// Entries as one list of small integers, which is far cheaper to write than an object for each.
import type { TracedPartition, TracedRequest } from '../api.ts';

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };
type Lists = 'topics' | 'groups' | 'transactionalIds' | 'partitions';

export type PartitionEntry = Writable<TracedPartition>;

/** What most requests of a busy client lack. */
export interface Details extends Writable<
  Pick<
    TracedRequest,
    | 'error'
    | 'fault'
    | 'producerId'
    | 'producerEpoch'
    | 'committed'
    | 'memberId'
    | 'generation'
    | 'isTruncated'
  >
> {
  earlierFaultIds?: number[];
  topics?: string[];
  groups?: string[];
  transactionalIds?: string[];
}

/** A request as a broker keeps it. Its times are whole microseconds on the machine's monotonic clock. */
export interface Entry extends Writable<
  Omit<TracedRequest, 'broker' | 'timeMs' | 'durationMs' | Lists | keyof Details>
> {
  startUs: number;
  durationUs: number;
  partitions: PartitionEntry[];
  details: Details | undefined;
}

export interface PackedEntries {
  readonly count: number;
  readonly firstStartUs: number;
  readonly numbers: readonly number[];
  /** Whatever is not a number is here, and stands in `numbers` by its index. */
  readonly values: readonly unknown[];
}

const NONE = -1;
/** Beyond the sixteen bits that a client can send. */
const NO_ACKS = 2 ** 15;

export class EntryPacker implements PackedEntries {
  count = 0;
  firstStartUs = 0;
  readonly numbers: number[] = [];
  readonly values: unknown[] = [];
  readonly #indexes = new Map<string, number>();

  add(entry: Entry): void {
    if (this.count++ === 0) this.firstStartUs = entry.startUs;
    this.numbers.push(
      entry.startUs - this.firstStartUs,
      entry.durationUs,
      entry.connection,
      entry.correlationId,
      this.#text(entry.clientId),
      this.#text(entry.principal),
      this.#text(entry.api),
      entry.version,
      this.#text(entry.outcome),
      entry.acks ?? NO_ACKS,
      this.#value(entry.details),
      entry.partitions.length,
    );
    for (const each of entry.partitions) {
      this.numbers.push(
        this.#text(each.topic),
        each.partition,
        this.#text(each.error),
        each.offset ?? NONE,
        each.endOffset ?? NONE,
        each.recordCount ?? NONE,
        each.producerId ?? NONE,
        each.producerEpoch ?? NONE,
        each.sequence ?? NONE,
        this.#value(each.records),
      );
    }
  }

  #value(value: unknown): number {
    return value === undefined ? NONE : this.values.push(value) - 1;
  }

  #text(text: string | undefined): number {
    if (text === undefined) return NONE;
    let index = this.#indexes.get(text);
    if (index === undefined) this.#indexes.set(text, (index = this.#value(text)));
    return index;
  }
}

/** Reads in the order in which `add` writes. A field that has no value is left out. */
export function unpack({ count, firstStartUs, numbers, values }: PackedEntries): Entry[] {
  let position = 0;
  const number = (): number => numbers[position++] ?? NONE;
  const numberUnless = (none: number): number | undefined =>
    number() === none ? undefined : numbers[position - 1];
  const value = (): unknown => values[number()];
  const present = (fields: Record<string, unknown>): object => {
    const kept: Record<string, unknown> = {};
    for (const name in fields) if (fields[name] !== undefined) kept[name] = fields[name];
    return kept;
  };
  const partition = (): object =>
    present({
      topic: value(),
      partition: number(),
      error: value(),
      offset: numberUnless(NONE),
      endOffset: numberUnless(NONE),
      recordCount: numberUnless(NONE),
      producerId: numberUnless(NONE),
      producerEpoch: numberUnless(NONE),
      sequence: numberUnless(NONE),
      records: value(),
    });
  const entry = (): object =>
    present({
      startUs: firstStartUs + number(),
      durationUs: number(),
      connection: number(),
      correlationId: number(),
      clientId: value(),
      principal: value(),
      api: value(),
      version: number(),
      outcome: value(),
      acks: numberUnless(NO_ACKS),
      details: value(),
      partitions: Array.from({ length: number() }, partition),
    });
  return Array.from({ length: count }, entry) as Entry[];
}
