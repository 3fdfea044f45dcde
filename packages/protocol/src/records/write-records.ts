import type { KafkaRecord, RecordScanner } from './read-records.ts';

/** The uncompressed payload of a batch. Each record is sized first, so that all are written in one buffer. */
export function writeRecords(
  records: readonly KafkaRecord[],
  baseOffset: number,
  baseTimestamp: number,
): Buffer {
  const emitFields = (sink: Sink, { timestamp, offset, key, value, headers }: KafkaRecord): void => {
    sink.varint(0); // The attributes, a byte that has no use yet.
    sink.varint(timestamp - baseTimestamp);
    sink.varint(offset - baseOffset);
    sink.bytes(key);
    sink.bytes(value);
    sink.varint(headers.length);
    for (const header of headers) {
      sink.bytes(Buffer.from(header.key));
      sink.bytes(header.value);
    }
  };

  const counter = new Sink();
  const sized = records.map((record) => {
    const start = counter.position;
    emitFields(counter, record);
    const lengthBytes = counter.position - start;
    counter.varint(lengthBytes);
    return { record, lengthBytes };
  });

  const payload = Buffer.allocUnsafe(counter.position);
  const sink = new Sink(payload);
  for (const { record, lengthBytes } of sized) {
    sink.varint(lengthBytes);
    emitFields(sink, record);
  }
  return payload;
}

/** The payload that has only the records for which `isKept` holds, with their timestamps counted from a new base. */
export function copyRecords(
  record: RecordScanner,
  isKept: (index: number) => boolean,
  baseTimestamp: number,
): Buffer {
  const emitAll = (sink: Sink): number => {
    record.rewind();
    for (let index = 0; record.next(); index++) {
      if (!isKept(index)) continue;
      const { tail, timestamp } = record;
      const counter = new Sink();
      counter.varint(timestamp - baseTimestamp);
      sink.varint(1 + counter.position + tail.length);
      sink.varint(0);
      sink.varint(timestamp - baseTimestamp);
      sink.raw(tail);
    }
    return sink.position;
  };
  const payload = Buffer.allocUnsafe(emitAll(new Sink()));
  emitAll(new Sink(payload));
  return payload;
}

/** Without a buffer, it only counts. */
class Sink {
  position = 0;
  readonly #buffer: Buffer | undefined;

  constructor(buffer?: Buffer) {
    this.#buffer = buffer;
  }

  /** Zigzag-encoded, in arithmetic that is exact for every safe integer. */
  varint(value: number): void {
    const magnitude = value < 0 ? -value - 1 : value;
    let byte = (magnitude % 64) * 2 + (value < 0 ? 1 : 0);
    for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
      this.#byte(byte | 0x80);
      byte = rest % 128;
    }
    this.#byte(byte);
  }

  bytes(value: Buffer | null): void {
    this.varint(value ? value.length : -1);
    if (value) this.raw(value);
  }

  raw(value: Buffer): void {
    this.#buffer?.set(value, this.position);
    this.position += value.length;
  }

  #byte(byte: number): void {
    if (this.#buffer) this.#buffer[this.position] = byte;
    this.position++;
  }
}
