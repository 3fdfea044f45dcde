import { demand } from './violation.ts';

export interface SeenRecord {
  readonly offset: number;
  readonly key: string;
  readonly value: string;
}

interface EndOffsetReading {
  readonly leaderEpoch: number;
  readonly offset: number;
  readonly answeredAtMs: number;
}

/** What clients were told about one partition. Every value that is written is unique. */
export class RecordHistory {
  readonly name: string;
  readonly #isCompacted: boolean;
  /** Acknowledged or read, and so promised for ever. */
  readonly #promised = new Map<number, SeenRecord>();
  readonly #offsetByValue = new Map<string, number>();
  readonly #endOffsets: EndOffsetReading[] = [];
  #promisedEndOffset = 0;

  constructor(name: string, { isCompacted = false } = {}) {
    this.name = name;
    this.#isCompacted = isCompacted;
  }

  get promisedCount(): number {
    return this.#promised.size;
  }

  /** Just past the last record that has been acknowledged or read. */
  get promisedEndOffset(): number {
    return this.#promisedEndOffset;
  }

  observe(record: SeenRecord): void {
    const { offset, value } = record;
    const earlier = this.#promised.get(offset)?.value ?? value;
    demand(earlier === value, () => `${this.name}: offset ${offset} held ${earlier}, and now holds ${value}`);
    const earlierOffset = this.#offsetByValue.get(value) ?? offset;
    demand(
      earlierOffset === offset,
      () => `${this.name}: ${value} is at both ${earlierOffset} and ${offset}`,
    );
    this.#promised.set(offset, record);
    this.#offsetByValue.set(value, offset);
    this.#promisedEndOffset = Math.max(this.#promisedEndOffset, offset + 1);
  }

  /** One fetch, from `fromOffset`. Only compaction may leave gaps. */
  observeFetch(fromOffset: number, records: readonly SeenRecord[]): void {
    let expected = fromOffset;
    for (const record of records) {
      const isInPlace = this.#isCompacted ? record.offset >= expected : record.offset === expected;
      demand(isInPlace, () => `${this.name}: a fetch gave offset ${record.offset} where ${expected} was due`);
      this.observe(record);
      expected = record.offset + 1;
    }
  }

  observeEndOffset(leaderEpoch: number, offset: number, askedAtMs: number, answeredAtMs: number): void {
    for (const other of this.#endOffsets) {
      const isEarlier =
        other.leaderEpoch === leaderEpoch ? other.answeredAtMs < askedAtMs : other.leaderEpoch < leaderEpoch;
      const isLater = other.leaderEpoch > leaderEpoch;
      demand(
        !(isEarlier && other.offset > offset) && !(isLater && other.offset < offset),
        () =>
          `${this.name}: the end offset was ${other.offset} in epoch ${other.leaderEpoch}, and ${offset} in epoch ${leaderEpoch}`,
      );
    }
    const last = this.#endOffsets.at(-1);
    if (last?.leaderEpoch !== leaderEpoch || last.offset !== offset)
      this.#endOffsets.push({ leaderEpoch, offset, answeredAtMs });
  }

  /** From the leader of the latest epoch. `atLeast` is the promised end offset as of the question. */
  observeLatestEndOffset(offset: number, atLeast: number): void {
    demand(offset >= atLeast, () => `${this.name}: the end offset went back from ${atLeast} to ${offset}`);
  }

  /** The whole partition, read after all writes have ended. */
  observeFinalLog(records: readonly SeenRecord[]): void {
    this.observeFetch(0, records);
    const present = new Set(records.map(({ offset }) => offset));
    const lastOffsetByKey = new Map(records.map(({ key, offset }) => [key, offset]));
    for (const { offset, key, value } of this.#promised.values()) {
      const isReplaced = this.#isCompacted && (lastOffsetByKey.get(key) ?? -1) > offset;
      demand(present.has(offset) || isReplaced, () => `${this.name}: ${value} at offset ${offset} is lost`);
    }
  }
}
