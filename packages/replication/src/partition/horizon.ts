// A record that a tombstone or an abort marker cancels must never outlive it in any log. Compaction keeps to
// that within one log. These rules keep to it where a log is copied from another, which may be further on.
import type { CompactionState } from '@odradek/storage';

/** What a copy knows of the last log that it took batches from. */
export interface CopiedFrom {
  /** Set if that is the log in question: its drop count at the time. */
  readonly dropCount: number | undefined;
  /** The copy holds no cancelled record whose tombstone or marker lies below this. */
  readonly cleanedOffset: number;
}

/** Whether a copy that holds batches up to `endOffset` may take the following ones from `source`. */
export function mayContinue(copied: CopiedFrom, endOffset: number, source: CompactionState): boolean {
  return (
    endOffset >= source.horizonOffset ||
    copied.dropCount === source.dropCount ||
    copied.cleanedOffset >= Math.max(source.cleanedOffset, source.horizonOffset)
  );
}
