import type { FiledRecord } from './segment-files.ts';
import { demand } from './violation.ts';

const describe = ({ key, value, leaderEpoch }: FiledRecord): string =>
  `${JSON.stringify(key)}=${JSON.stringify(value)} of epoch ${leaderEpoch}`;

/** All that any replica of one partition has ever had below its high watermark, and who has led it. */
export class CommittedLog {
  readonly #name: string;
  readonly #records = new Map<number, FiledRecord>();
  readonly #leaders = new Map<number, string>();
  readonly #highWatermarkByEpoch = new Map<number, number>();
  #compactedUpToOffset = 0;

  constructor(name: string) {
    this.#name = name;
  }

  observeLeader(host: string, leaderEpoch: number, logEndOffset: number): void {
    const leader = this.#leaders.get(leaderEpoch) ?? host;
    demand(leader === host, () => `${this.#name}: ${leader} and ${host} both lead in epoch ${leaderEpoch}`);
    this.#leaders.set(leaderEpoch, host);
    for (const [epoch, highWatermark] of this.#highWatermarkByEpoch) {
      demand(
        epoch > leaderEpoch || highWatermark <= logEndOffset,
        () =>
          `${this.#name}: committed records are lost: ${host} leads in epoch ${leaderEpoch} with a log that ends at ${logEndOffset}, and epoch ${epoch} had reached ${highWatermark}`,
      );
    }
  }

  observeHighWatermark(leaderEpoch: number, highWatermark: number): void {
    const earlier = this.#highWatermarkByEpoch.get(leaderEpoch) ?? 0;
    demand(
      highWatermark >= earlier,
      () =>
        `${this.#name}: the high watermark fell from ${earlier} to ${highWatermark} in epoch ${leaderEpoch}`,
    );
    this.#highWatermarkByEpoch.set(leaderEpoch, highWatermark);
  }

  observeRecords(host: string, records: readonly FiledRecord[]): void {
    for (const record of records) {
      const other = this.#records.get(record.offset) ?? record;
      demand(
        other.value === record.value && other.key === record.key && other.leaderEpoch === record.leaderEpoch,
        () =>
          `${this.#name}: replicas differ below the high watermark: at offset ${record.offset} ${host} has ${describe(record)}, where there was ${describe(other)}`,
      );
      this.#records.set(record.offset, other);
    }
  }

  /** A replica may have compacted up to here. Its gaps stay, and are copied, whatever the policy becomes. */
  observeCompactable(upToOffset: number): void {
    this.#compactedUpToOffset = Math.max(this.#compactedUpToOffset, upToOffset);
  }

  /** Of those that no replica has had the right to compact. */
  demandEveryOffset(
    host: string,
    records: readonly FiledRecord[],
    fromOffset: number,
    upToOffset: number,
  ): void {
    const firstOffset = Math.min(Math.max(fromOffset, this.#compactedUpToOffset), upToOffset);
    const uncompacted = records.filter(({ offset }) => offset >= firstOffset);
    demand(
      uncompacted.length === upToOffset - firstOffset &&
        uncompacted.every(({ offset }, index) => offset === firstOffset + index),
      () =>
        `${this.#name}: from ${firstOffset} up to ${upToOffset}, the files of ${host} hold ${records.map(({ offset }) => offset).join()}`,
    );
  }

  /** For a whole compacted log that has caught up. Only a committed record can replace another. */
  demandLastOfEachKey(host: string, records: readonly FiledRecord[]): void {
    const present = new Set(records.map(({ offset }) => offset));
    const keys = new Set<string>();
    const nextMarkers = new Map<number | undefined, FiledRecord['marker']>();
    for (const record of [...this.#records.values()].sort((left, right) => right.offset - left.offset)) {
      const { key, offset, producerId, marker } = record;
      if (marker) nextMarkers.set(producerId, marker);
      const isCommitted = producerId === undefined || nextMarkers.get(producerId) === 'commit';
      if (marker || !isCommitted || keys.has(key)) continue;
      keys.add(key);
      demand(
        present.has(offset),
        () =>
          `${this.#name}: ${host} has lost the last value of a key, ${describe(record)} at offset ${offset}`,
      );
    }
  }
}
