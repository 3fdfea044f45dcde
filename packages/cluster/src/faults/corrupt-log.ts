import {
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { nodeDisk, UserError } from '@odradek/platform';
import {
  BATCH_HEADER_BYTES,
  batchBaseOffset,
  batchLastOffset,
  batchRecordCount,
  batchSizeBytes,
  isBatchIntact,
  isControlBatch,
} from '@odradek/protocol';
import { findStoredLog } from '@odradek/storage';
import type { LogCorruption, LogHarm } from '../api.ts';

interface Place {
  readonly position: number;
  readonly header: Buffer;
}

function read(descriptor: number, position: number, sizeBytes: number): Buffer {
  const bytes = Buffer.alloc(sizeBytes);
  readSync(descriptor, bytes, 0, sizeBytes, position);
  return bytes;
}

/** As far as the file makes sense: it may have been harmed before. */
function listBatches(descriptor: number): Place[] {
  const { size: fileBytes } = fstatSync(descriptor);
  const places: Place[] = [];
  for (let position = 0; position + BATCH_HEADER_BYTES <= fileBytes;) {
    const header = read(descriptor, position, BATCH_HEADER_BYTES);
    const sizeBytes = batchSizeBytes(header);
    if (sizeBytes < BATCH_HEADER_BYTES || position + sizeBytes > fileBytes) break;
    places.push({ position, header });
    position += sizeBytes;
  }
  return places;
}

/** Undefined if the segment has no sound record from that offset on. */
function harmSegment(file: string, fromOffset: number, harm: LogCorruption['harm']): LogHarm | undefined {
  const descriptor = openSync(file, 'r+');
  try {
    const places = listBatches(descriptor);
    // A second flip of one bit would mend it, so a batch that is harmed already is passed over.
    const target = places.find(
      ({ position, header }) =>
        batchLastOffset(header) >= fromOffset &&
        batchRecordCount(header) > 0 &&
        !isControlBatch(header) &&
        isBatchIntact(read(descriptor, position, batchSizeBytes(header))),
    );
    if (!target) return undefined;
    const [first = target, last = target] = [places[0], places.at(-1)];
    const harmed = (from: Place, to: Place): LogHarm => ({
      file,
      startOffset: batchBaseOffset(from.header),
      endOffset: batchLastOffset(to.header) + 1,
    });
    // The last byte counts a record's headers. The one before it ends the value, if there are none.
    const position = target.position + batchSizeBytes(target.header) - 2;
    if (harm === 'delete-segment') {
      rmSync(file);
      return harmed(first, last);
    }
    if (harm === 'cut-segment') {
      ftruncateSync(descriptor, position);
      return harmed(target, last);
    }
    writeSync(descriptor, Buffer.of(read(descriptor, position, 1).readUInt8() ^ 1), 0, 1, position);
    return harmed(target, target);
  } finally {
    closeSync(descriptor);
  }
}

/** Harms the files behind the broker's back, as a disk would. */
export function corruptLog(
  brokerId: number,
  logDirectories: readonly string[],
  { topic, partition, offset, harm }: LogCorruption,
): LogHarm {
  const log = findStoredLog(nodeDisk, logDirectories.filter(existsSync), { topic, partition });
  const fromOffset = Math.max(offset ?? 0, log?.startOffset ?? 0);
  for (const file of log?.segmentFiles ?? []) {
    const harmed = harmSegment(file, fromOffset, harm);
    if (harmed) return harmed;
  }
  const where = offset === undefined ? '' : ` at offset ${offset} or later`;
  const why = log ? '' : ': the log is empty, or the broker has no such replica';
  throw new UserError(`Broker ${brokerId} has no record of ${topic}-${partition} to corrupt${where}${why}.`);
}
