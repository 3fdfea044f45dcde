import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  array,
  ConsumerProtocolSubscription,
  decodeConsumerProtocol,
  defineMessage,
  encodeConsumerProtocol,
  int32,
  int64,
  MalformedMessageError,
  string,
  struct,
  structs,
  uuid,
} from '../index.ts';
import { MAX_MESSAGE_ELEMENTS } from '../wire/limits.ts';
import { defineApi } from './api.ts';

const message = (fields) => defineMessage({ name: 'Test', versions: [0, 1], flexibleSince: 1, fields });
const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test('int64 is exact for every safe integer', () => {
  const codec = message({ value: int64 });
  fc.assert(
    fc.property(fc.maxSafeInteger(), (value) => {
      const encoded = codec.encode(0, { value });
      expect(encoded.readBigInt64BE()).toBe(BigInt(value));
      expect(codec.decode(0, encoded)).toEqual({ value });
    }),
  );
});

test.each(['7fffffffffffffff', '8000000000000000'])(
  'the int64 %s survives being read and written',
  (bytes) => {
    const codec = message({ value: int64 });
    expect(codec.encode(0, codec.decode(0, hex(bytes))).toString('hex')).toBe(bytes);
  },
);

test('unknown tags are skipped, and known ones read among them', () => {
  const codec = message({ known: int32.since(1).tagged(1), absent: int32.since(1).default(-1).tagged(2) });
  expect(codec.decode(1, hex('03 00 02 aaaa 01 04 00000005 09 00'))).toEqual({ known: 5, absent: -1 });
  expect(() => codec.decode(1, hex('01 01 02 00000005'))).toThrow('overruns');
  expect(codec.encode(1, {})).toEqual(hex('00'));
});

test('a length is not believed beyond the bytes that are there', () => {
  const codec = message({ names: array(string) });
  expect(() => codec.decode(0, hex('7fffffff 0000'))).toThrow('claims 2147483647 elements');
  expect(() => codec.decode(0, hex('ffffffff'))).toThrow('cannot be null');
  expect(() => codec.decode(1, hex('ffffffffff01'))).toThrow('varint');
});

test('a message of tiny elements cannot fill the heap', () => {
  const encoded = Buffer.alloc(4 + 2 * (MAX_MESSAGE_ELEMENTS + 1));
  encoded.writeInt32BE(MAX_MESSAGE_ELEMENTS + 1);
  expect(() => message({ names: array(string) }).decode(0, encoded)).toThrow(MalformedMessageError);
});

test('values that the wire cannot hold are refused, not cut', () => {
  expect(() => message({ name: string }).encode(1, { name: 'é'.repeat(16_384) })).toThrow(RangeError);
  expect(() => message({ count: int32 }).encode(0, { count: 2 ** 31 })).toThrow(RangeError);
  expect(() => message({ id: uuid }).encode(0, { id: 'short' })).toThrow(RangeError);
});

test('a stored message of a newer version is refused by name', () => {
  expect(() => message({}).decode(2, hex(''))).toThrow('Test has versions 0 to 1, not 2');
});

test('a subscription of a newer version is read as far as it is known', () => {
  const known = encodeConsumerProtocol(ConsumerProtocolSubscription, 3, { topics: ['a'], rackId: 'r' });
  const newer = Buffer.concat([hex('0009'), known.subarray(2), hex('cafe')]);
  expect(decodeConsumerProtocol(ConsumerProtocolSubscription, newer)).toMatchObject({
    topics: ['a'],
    rackId: 'r',
  });
});

test('a string that would be too long to write back is malformed', () => {
  const notUtf8 = Buffer.concat([hex('4000'), Buffer.alloc(0x4000, 0xff)]);
  expect(() => message({ text: string }).decode(0, notUtf8)).toThrow(MalformedMessageError);
});

test('a clipped string is cut short, and may still be null', () => {
  const clipped = message({ text: string.nullable().clipped(3) });
  const roundTrip = (text) => clipped.decode(1, clipped.encode(1, { text })).text;
  expect(['abcdef', 'ab', null, undefined].map(roundTrip)).toEqual(['abc', 'ab', null, '']);
});

test('a nullable struct has a byte before it that says whether it is there', () => {
  const codec = message({ cursor: struct({ index: int32 }).nullable().default(null) });
  expect(codec.encode(1, {})).toEqual(hex('ff 00'));
  expect(codec.encode(1, { cursor: { index: 5 } })).toEqual(hex('01 00000005 00 00'));
  expect(codec.decode(1, hex('ff 00'))).toEqual({ cursor: null });
  expect(codec.decode(1, hex('01 00000005 00 00'))).toEqual({ cursor: { index: 5 } });
});

test("an API's default version is the last that takes topics by name", () => {
  const defaultVersionWith = (topic) => {
    const request = { key: string.until(1), groups: structs({ topics: structs(topic) }) };
    return defineApi({ key: 0, name: 'Test', versions: [0, 9], request, response: {} }).defaultVersion;
  };
  expect(defaultVersionWith({ name: string.until(6), topicId: uuid.since(7) })).toBe(6);
  expect(defaultVersionWith({ name: string, topicId: uuid.since(7) })).toBe(9);
});
