import { crc32c } from '@odradek/protocol';
import type { EpochEnd } from '../log.ts';

interface EpochStart {
  readonly epoch: number;
  readonly startOffset: number;
}

export const LEADER_EPOCH_FILE = 'leader-epoch-checkpoint';
const UNDEFINED_EPOCH_END: EpochEnd = { leaderEpoch: -1, endOffset: -1 };

/** Where each leader epoch began (KIP-101). Epochs and offsets both ascend strictly. */
export class LeaderEpochs {
  #entries: EpochStart[] = [];

  /** Version 0 is Kafka's format, and version 1 adds a line with the checksum. Undefined for a damaged file. */
  static parse(text: string): LeaderEpochs | undefined {
    const [version, count, ...lines] = text.trimEnd().split(/\r?\n/);
    const isIntact = version === '1' ? lines.pop() === String(crc32c(lines.join('\n'))) : version === '0';
    if (!isIntact || count !== String(lines.length)) return undefined;
    const epochs = new LeaderEpochs();
    for (const line of lines) {
      const match = /^(\d+) (\d+)$/.exec(line);
      if (!match) return undefined;
      epochs.assign(Number(match[1]), Number(match[2]));
    }
    return epochs;
  }

  format(): string {
    const lines = this.#entries.map(({ epoch, startOffset }) => `${epoch} ${startOffset}`);
    return `${[1, lines.length, ...lines, crc32c(lines.join('\n'))].join('\n')}\n`;
  }

  get latest(): number | undefined {
    return this.#entries.at(-1)?.epoch;
  }

  /** Entries that contradict the new one are of epochs that wrote nothing here, and go. */
  assign(epoch: number, startOffset: number): void {
    if (epoch < 0 || epoch === this.latest) return;
    this.#entries = this.#entries.filter((entry) => entry.epoch <= epoch && entry.startOffset < startOffset);
    if (epoch !== this.latest) this.#entries.push({ epoch, startOffset });
  }

  /** The greatest epoch up to the one asked for, and where the next began (KIP-279). */
  endOffsetFor(epoch: number, logEndOffset: number): EpochEnd {
    if (epoch < 0) return UNDEFINED_EPOCH_END;
    if (epoch === this.latest) return { leaderEpoch: epoch, endOffset: logEndOffset };
    const nextIndex = this.#entries.findIndex((entry) => entry.epoch > epoch);
    const next = this.#entries[nextIndex];
    if (!next) return UNDEFINED_EPOCH_END;
    return { leaderEpoch: this.#entries[nextIndex - 1]?.epoch ?? epoch, endOffset: next.startOffset };
  }

  epochAt(offset: number): number | undefined {
    return this.#entries.findLast((entry) => entry.startOffset <= offset)?.epoch;
  }

  truncateFromEnd(endOffset: number): void {
    this.#entries = this.#entries.filter((entry) => entry.startOffset < endOffset);
  }

  /** Keeps the epoch of the last deleted record, so that a log emptied by retention still knows its last. */
  truncateFromStart(startOffset: number): void {
    const first = this.#entries.findLastIndex((entry) => entry.startOffset < startOffset);
    if (first > 0) this.#entries.splice(0, first);
  }
}
