// How a fetch is answered, for a consumer and for a follower alike: read the partitions that have news, and
// either answer or wait for more.
import { totalBytes } from '@odradek/protocol';
import { endOffsetOf } from './batches.ts';
import type { LongPoll } from './long-poll.ts';

export interface PartitionRead {
  readonly records: readonly Buffer[];
  /** Where the log ends for this reader. */
  readonly visibleEndOffset: number;
  /** It has something to tell that must not wait, such as an error. */
  readonly isUrgent: boolean;
}

export interface Fetch<Part, Read extends PartitionRead, Response> {
  /** The partitions with news. More may join it at any time. */
  readonly changed: ReadonlySet<Part>;
  readonly minBytes: number;
  /** How many bytes the response may hold in all, now that it holds these. */
  responseMaxBytes(heldBytes: number): number;
  partitionMaxBytes(part: Part): number;
  /** Synchronous unless the records must come from disk. */
  read(part: Part, maxBytes: number, heldBytes: number): Read | Promise<Read>;
  /** Called in the same step as the last read. Nothing counts as sent before it. */
  answer(reads: ReadonlyMap<Part, Read>): Response;
}

export async function runFetch<Part, Read extends PartitionRead, Response>(
  poll: LongPoll,
  fetch: Fetch<Part, Read, Response>,
): Promise<Response> {
  for (;;) {
    const reads = new Map<Part, Read>();
    let heldBytes = 0;
    let maxBytes = fetch.responseMaxBytes(0);
    let isUrgent = false;
    for (const part of fetch.changed) {
      const leftBytes = Math.max(maxBytes - heldBytes, 0);
      const partitionMaxBytes = fetch.partitionMaxBytes(part);
      const reading = fetch.read(part, Math.min(leftBytes, partitionMaxBytes), heldBytes);
      const read = reading instanceof Promise ? await reading : reading;
      poll.throwIfCancelled();
      reads.set(part, read);
      isUrgent ||= read.isUrgent;
      if (read.records.length > 0) {
        heldBytes += totalBytes(read.records);
        maxBytes = fetch.responseMaxBytes(heldBytes);
        // A read that stopped short, at a size limit or at the end of a segment, gains nothing by waiting.
        isUrgent ||= heldBytes < fetch.minBytes && (endOffsetOf(read.records) ?? 0) < read.visibleEndOffset;
      } else if (reading instanceof Promise && heldBytes > 0 && leftBytes < partitionMaxBytes) {
        // A batch did not fit in what was left. Trying each further partition would cost a read from disk apiece.
        maxBytes = 0;
        isUrgent = true;
      }
    }
    if (poll.isOver || isUrgent || heldBytes >= fetch.minBytes) return fetch.answer(reads);
    await poll.wait(heldBytes > 0);
    poll.throwIfCancelled();
  }
}
