// The records that go to a dead-letter topic (KIP-1191).
import { isControlBatch, type RecordInput, RecordScanner, splitBatches } from '@odradek/protocol';
import type { Partition } from '@odradek/replication';
import type { InFlightBatch } from '../delivery/in-flight.ts';
import type { DeliveryConfig } from '../settings.ts';

const MAX_LETTERS = 500;
const MAX_COPIED_BYTES = 512 * 1024;
const NO_COPY = { key: null, value: null };

export interface Letter {
  readonly sourceOffset: number;
  readonly record: RecordInput;
}

/** For the first of the dead records, in order. Each names its record and the cause in its headers. */
export function lettersFor(
  groupId: string,
  { topic, partition }: Pick<Partition, 'topic' | 'partition'>,
  dead: readonly InFlightBatch[],
  config: DeliveryConfig,
): Letter[] {
  const letters: Letter[] = [];
  for (const { firstOffset, lastOffset, deliveryCount, isRejected } of dead) {
    // The cause is not stored, so after a failover only the count tells.
    const message =
      (isRejected ?? deliveryCount < config.deliveryCountLimit)
        ? 'Offset rejected by client.'
        : 'Offset delivery count exceeded the threshold.';
    for (let offset = firstOffset; offset <= lastOffset && letters.length < MAX_LETTERS; offset++) {
      const facts = { topic, partition, offset, group: groupId, 'delivery.count': deliveryCount, message };
      const headers = Object.entries(facts).map(([name, fact]) => ({
        key: `__dlq.errors.${name}`,
        value: Buffer.from(String(fact)),
      }));
      letters.push({ sourceOffset: offset, record: { headers } });
    }
  }
  return letters;
}

/**
 * The first of the letters, at least one, with their records' keys and values. One whose record is gone stays as it
 * is. Throws KafkaError.
 */
export async function withCopies(letters: readonly Letter[], { log }: Partition): Promise<readonly Letter[]> {
  const deleted = letters.filter(({ sourceOffset }) => sourceOffset < log.logStartOffset);
  if (deleted.length > 0 || !letters[0]) return deleted;
  // They are committed, although the high watermark of a new leader may not have reached them yet.
  const chunks = await log.read(letters[0].sourceOffset, log.logEndOffset, MAX_COPIED_BYTES, true);
  const copied: Letter[] = [];
  let bytes = 0;
  for (const batch of chunks.flatMap((chunk) => [...splitBatches(chunk)])) {
    const isMarker = isControlBatch(batch);
    for (const record = new RecordScanner(batch); record.next();) {
      for (let letter; (letter = letters[copied.length]) && letter.sourceOffset <= record.offset;) {
        const { key, value } = letter.sourceOffset === record.offset && !isMarker ? record : NO_COPY;
        copied.push({ ...letter, record: { ...letter.record, key, value } });
        bytes += (key?.length ?? 0) + (value?.length ?? 0);
      }
      if (copied.length === letters.length || bytes >= MAX_COPIED_BYTES) return copied;
    }
  }
  return copied.length > 0 ? copied : letters.slice(0, 1);
}
