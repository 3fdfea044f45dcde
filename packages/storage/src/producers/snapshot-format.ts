// A snapshot is a version, the CRC-32C of the rest, and a body. Version 2's body is int64s alone, in the order of
// `writeBody`, with each list preceded by its length.
import { crc32c, readInt64, writeInt64 } from '@odradek/protocol';
import type { AbortedIndexContents } from './aborted-index.ts';
import { newProducer, NONE, remember, SEQUENCE_MODULUS, type Producer } from './producer.ts';
import type { OpenTransaction, UncommittedMarker } from './unstable-transactions.ts';

const VERSION = 2;
const CRC_POSITION = 2;
const BODY_POSITION = 6;
const NUMBER_BYTES = 8;
const COUNT_BYTES = 4;
const VERSION_1_ENTRY_BYTES = 46;

export interface ProducerSnapshot {
  /** Of the last batch that had a producer id. */
  readonly lastOffset: number;
  readonly producers: Map<number, Producer>;
  readonly openTransactions: readonly OpenTransaction[];
  readonly uncommittedMarkers: readonly UncommittedMarker[];
  readonly aborted: AbortedIndexContents;
}

export function encodeSnapshot(snapshot: ProducerSnapshot): Buffer {
  let sizeBytes = BODY_POSITION;
  writeBody(snapshot, (...numbers) => (sizeBytes += numbers.length * NUMBER_BYTES));
  const bytes = Buffer.allocUnsafe(sizeBytes);
  let position = BODY_POSITION;
  writeBody(snapshot, (...numbers) => {
    for (const number of numbers) {
      writeInt64(bytes, number, position);
      position += NUMBER_BYTES;
    }
  });
  bytes.writeInt16BE(VERSION, 0);
  bytes.writeUInt32BE(crc32c(bytes.subarray(BODY_POSITION)), CRC_POSITION);
  return bytes;
}

/** Undefined for a damaged snapshot. */
export function decodeSnapshot(bytes: Buffer): ProducerSnapshot | undefined {
  const body = bytes.subarray(BODY_POSITION);
  if (body.length < COUNT_BYTES || bytes.readUInt32BE(CRC_POSITION) !== crc32c(body)) return undefined;
  const version = bytes.readInt16BE(0);
  if (version === 1) return decodeVersion1(body);
  if (version !== VERSION) return undefined;
  let position = -NUMBER_BYTES;
  try {
    const snapshot = readBody(() => readInt64(body, (position += NUMBER_BYTES)));
    return position + NUMBER_BYTES === body.length ? snapshot : undefined;
  } catch (error) {
    // The CRC does not cover the version, so the body may be of another.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function writeBody(snapshot: ProducerSnapshot, put: (...numbers: number[]) => void): void {
  const { producers, openTransactions, uncommittedMarkers, aborted } = snapshot;
  put(snapshot.lastOffset, producers.size);
  for (const [producerId, producer] of producers) {
    put(producerId, producer.epoch, producer.nextSequence, producer.runLength, producer.coordinatorEpoch);
    put(producer.lastMarkerOffset, producer.lastTimestamp, producer.lastSeenMs, producer.batches.length);
    for (const batch of producer.batches) {
      put(batch.baseSequence, batch.lastSequence, batch.baseOffset, batch.lastOffset, batch.timestamp);
    }
  }
  put(openTransactions.length);
  for (const { producerId, firstOffset } of openTransactions) put(producerId, firstOffset);
  put(uncommittedMarkers.length);
  for (const { offset, firstUnstableOffset } of uncommittedMarkers) put(offset, firstUnstableOffset);
  put(aborted.files.length);
  for (const { lastOffset, checksum } of aborted.files) put(lastOffset, checksum);
  put(aborted.recent.length);
  for (const entry of aborted.recent) {
    put(entry.producerId, entry.firstOffset, entry.lastOffset, entry.lastStableOffset);
  }
}

function readBody(next: () => number): ProducerSnapshot {
  const list = <Item>(read: () => Item): Item[] => {
    const items: Item[] = [];
    for (let count = next(); count > 0; count--) items.push(read());
    return items;
  };
  const readProducer = (): Producer => ({
    epoch: next(),
    nextSequence: next(),
    runLength: next(),
    coordinatorEpoch: next(),
    lastMarkerOffset: next(),
    lastTimestamp: next(),
    lastSeenMs: next(),
    batches: list(() => ({
      baseSequence: next(),
      lastSequence: next(),
      baseOffset: next(),
      lastOffset: next(),
      timestamp: next(),
    })),
  });
  return {
    lastOffset: next(),
    producers: new Map(list(() => [next(), readProducer()] as const)),
    openTransactions: list(() => ({ producerId: next(), firstOffset: next() })),
    uncommittedMarkers: list(() => ({ offset: next(), firstUnstableOffset: next() })),
    aborted: {
      files: list(() => ({ lastOffset: next(), checksum: next() })),
      recent: list(() => ({
        producerId: next(),
        firstOffset: next(),
        lastOffset: next(),
        lastStableOffset: next(),
      })),
    },
  };
}

/** Kafka's layout, with an entry for each remembered batch. It never held a transaction. */
function decodeVersion1(body: Buffer): ProducerSnapshot | undefined {
  if (body.length !== COUNT_BYTES + body.readInt32BE(0) * VERSION_1_ENTRY_BYTES) return undefined;
  const producers = new Map<number, Producer>();
  let greatestOffset = NONE;
  for (let position = COUNT_BYTES; position < body.length; position += VERSION_1_ENTRY_BYTES) {
    const producerId = readInt64(body, position);
    const producer = producers.get(producerId) ?? newProducer(body.readInt16BE(position + 8));
    const lastSequence = body.readInt32BE(position + 10);
    const lastOffset = readInt64(body, position + 14);
    const offsetDelta = body.readInt32BE(position + 22);
    const timestamp = readInt64(body, position + 26);
    const baseSequence = (lastSequence - offsetDelta + SEQUENCE_MODULUS) % SEQUENCE_MODULUS;
    remember(producer, {
      baseSequence,
      lastSequence,
      baseOffset: lastOffset - offsetDelta,
      lastOffset,
      timestamp,
    });
    producer.lastTimestamp = producer.lastSeenMs = timestamp;
    producers.set(producerId, producer);
    greatestOffset = Math.max(greatestOffset, lastOffset);
  }
  return {
    lastOffset: greatestOffset,
    producers,
    openTransactions: [],
    uncommittedMarkers: [],
    aborted: { files: [], recent: [] },
  };
}
