// A snapshot is a version, the CRC-32C of the rest, and a body. Version 2's body is JSON: see `Body`.
import { crc32c } from '@node-rs/crc32';
import { readInt64 } from '@odradek/protocol';
import type { AbortedIndexContents } from './aborted-index.ts';
import { newProducer, NONE, remember, SEQUENCE_MODULUS, type Producer } from './producer.ts';
import type { OpenTransaction, UncommittedMarker } from './unstable-transactions.ts';

const VERSION = 2;
const CRC_POSITION = 2;
const BODY_POSITION = 6;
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

/** The names of these fields, to the last leaf, are the stored format. */
type Body = Omit<ProducerSnapshot, 'producers'> & { readonly producers: [number, Producer][] };

export function encodeSnapshot(snapshot: ProducerSnapshot): Buffer {
  const body = Buffer.from(
    JSON.stringify({ ...snapshot, producers: [...snapshot.producers] } satisfies Body),
  );
  const header = Buffer.allocUnsafe(BODY_POSITION);
  header.writeInt16BE(VERSION, 0);
  header.writeUInt32BE(crc32c(body), CRC_POSITION);
  return Buffer.concat([header, body]);
}

/** Undefined for a damaged snapshot. */
export function decodeSnapshot(bytes: Buffer): ProducerSnapshot | undefined {
  const body = bytes.subarray(BODY_POSITION);
  if (body.length < COUNT_BYTES || bytes.readUInt32BE(CRC_POSITION) !== crc32c(body)) return undefined;
  const version = bytes.readInt16BE(0);
  if (version === 1) return decodeVersion1(body);
  // The CRC does not cover the version.
  if (version !== VERSION || body.toString('latin1', 0, 1) !== '{') return undefined;
  const parsed = JSON.parse(body.toString()) as Body;
  return { ...parsed, producers: new Map(parsed.producers) };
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
