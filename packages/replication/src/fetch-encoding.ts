// A producer waits for a fetch and its answer in every round, so these two are bytes, which cost far less than JSON
// to write, to read and to pass between threads. Each is a header, a row of int64s for each slot, JSON for what few
// rounds have, and in an answer the records.
import { readInt64, writeInt64 } from '@odradek/protocol';
import type {
  ReplicaFetchRequest,
  ReplicaFetchResponse,
  SlotData,
  SlotPosition,
  SlotRefusal,
} from './peer-messages.ts';

// The header's fields, each a uint32.
const FEED_ID = 0;
const ROWS_END = 4;
const JSON_END = 8;
const HEADER_BYTES = 12;

const NUMBER_BYTES = 8;
const NO_DROP_COUNT = -1;

export interface ReceivedAnswer {
  readonly data: readonly (SlotData & { readonly records: Buffer })[];
  readonly refusals: readonly SlotRefusal[] | undefined;
  /** All the records are views of it. */
  readonly message: Buffer;
}

export function encodeFetch({ positions, changes }: ReplicaFetchRequest): Buffer[] {
  const numbers: number[] = [];
  for (const { slot, fetchOffset, lastFetchedEpoch, logStartOffset, dropCount } of positions)
    numbers.push(slot, fetchOffset, lastFetchedEpoch, logStartOffset, dropCount ?? NO_DROP_COUNT);
  return [encodeHead(numbers, changes)];
}

/** Throws if the message is malformed. */
export function decodeFetch(message: Buffer): ReplicaFetchRequest {
  const positions: SlotPosition[] = [];
  for (const rows = new RowReader(message); rows.hasMore;) {
    const slot = rows.next();
    const fetchOffset = rows.next();
    const lastFetchedEpoch = rows.next();
    const logStartOffset = rows.next();
    const count = rows.next();
    const dropCount = count === NO_DROP_COUNT ? undefined : count;
    positions.push({ slot, fetchOffset, lastFetchedEpoch, logStartOffset, dropCount });
  }
  return { positions, changes: readJson(message) as ReplicaFetchRequest['changes'] };
}

/** The records are not copied. */
export function encodeAnswer({ data, refusals, payload }: ReplicaFetchResponse): Uint8Array[] {
  const numbers: number[] = [];
  for (const { slot, highWatermark, logStartOffset, recordBytes } of data)
    numbers.push(slot, highWatermark, logStartOffset, recordBytes);
  return [encodeHead(numbers, refusals), ...payload];
}

/** Throws if the message is malformed. */
export function decodeAnswer(message: Buffer): ReceivedAnswer {
  const data = [];
  let position = message.readUInt32BE(JSON_END);
  for (const rows = new RowReader(message); rows.hasMore;) {
    const slot = rows.next();
    const highWatermark = rows.next();
    const logStartOffset = rows.next();
    const recordBytes = rows.next();
    const records = message.subarray(position, (position += recordBytes));
    data.push({ slot, highWatermark, logStartOffset, recordBytes, records });
  }
  if (position !== message.length) throw new Error('An answer is not as long as it declares');
  return { data, refusals: readJson(message) as ReceivedAnswer['refusals'], message };
}

/** A worker notes here, in place, whose answer it passes on. */
export function stampFeedId(answer: Buffer, feedId: number): void {
  answer.writeUInt32BE(feedId, FEED_ID);
}

export function feedIdOf(answer: Buffer): number {
  return answer.readUInt32BE(FEED_ID);
}

function encodeHead(numbers: readonly number[], rarities: object | undefined): Buffer {
  const json = rarities && JSON.stringify(rarities);
  const rowsEnd = HEADER_BYTES + numbers.length * NUMBER_BYTES;
  const head = Buffer.allocUnsafe(rowsEnd + (json ? Buffer.byteLength(json) : 0));
  stampFeedId(head, 0);
  head.writeUInt32BE(rowsEnd, ROWS_END);
  head.writeUInt32BE(head.length, JSON_END);
  numbers.forEach((value, index) => writeInt64(head, value, HEADER_BYTES + index * NUMBER_BYTES));
  if (json) head.write(json, rowsEnd);
  return head;
}

function readJson(message: Buffer): unknown {
  const start = message.readUInt32BE(ROWS_END);
  const end = message.readUInt32BE(JSON_END);
  return start === end ? undefined : JSON.parse(message.toString('utf8', start, end));
}

class RowReader {
  readonly #message: Buffer;
  readonly #end: number;
  #position = HEADER_BYTES;

  constructor(message: Buffer) {
    this.#message = message;
    this.#end = message.readUInt32BE(ROWS_END);
  }

  get hasMore(): boolean {
    return this.#position < this.#end;
  }

  next(): number {
    const position = this.#position;
    this.#position += NUMBER_BYTES;
    if (this.#position > this.#end) throw new Error('A row is cut short');
    return readInt64(this.#message, position);
  }
}
