import { BATCH_HEADER_BYTES, batchSizeBytes } from '@odradek/protocol';

/** The size of the batch at `position`, or 0 unless all of it is there. */
function wholeBatchBytes(bytes: Buffer, position: number): number {
  if (position + BATCH_HEADER_BYTES > bytes.length) return 0;
  const sizeBytes = batchSizeBytes(bytes, position);
  return sizeBytes >= BATCH_HEADER_BYTES && position + sizeBytes <= bytes.length ? sizeBytes : 0;
}

/** A view of each whole batch at the front of `bytes`. */
export function leadingBatches(bytes: Buffer): Buffer[] {
  const batches: Buffer[] = [];
  for (let position = 0, size; (size = wholeBatchBytes(bytes, position)) > 0; position += size) {
    batches.push(size === bytes.length ? bytes : bytes.subarray(position, position + size));
  }
  return batches;
}

/** Joins views that lie side by side in memory, without copying, so that a write takes few vectors. */
export function joinAdjacent(buffers: readonly Buffer[]): Buffer[] {
  const joined: Buffer[] = [];
  let first: Buffer | undefined;
  let length = 0;
  const finishRun = (): void => {
    if (!first) return;
    joined.push(length === first.length ? first : Buffer.from(first.buffer, first.byteOffset, length));
  };
  for (const buffer of buffers) {
    if (first?.buffer !== buffer.buffer || first.byteOffset + length !== buffer.byteOffset) {
      finishRun();
      first = buffer;
      length = 0;
    }
    length += buffer.length;
  }
  finishRun();
  return joined;
}
