// In Kafka's internal topics, keys and values each begin with an int16: for a key it says which kind of record
// this is, and for a value it is the version.
import type { InputOf, Message, ValueOf } from '@odradek/protocol';

const PREFIX_BYTES = 2;

export function encode<M extends Message>(message: M, version: number, value: InputOf<M>): Buffer {
  return Buffer.concat([Buffer.of(0, version), message.encode(version, value)]);
}

export function decode<M extends Message>(message: M, encoded: Buffer): ValueOf<M> {
  return message.decode(encoded.readInt16BE(), encoded.subarray(PREFIX_BYTES));
}
