import { expect, it } from 'vitest';
import { decodeRecord, encodeRecords } from '../records.ts';

const ID = 'ab'.repeat(16);
const value = {
  offset: 5,
  leaderEpoch: 2,
  metadata: 'm',
  commitTimestamp: 9,
  expireTimestamp: -1,
  topicId: Buffer.from(ID, 'hex').toString('base64url'),
};
const bytes = (hex: string) => Buffer.from(hex.replaceAll(' ', ''), 'hex');
const [stored] = encodeRecords('readers', [{ kind: 'offset', topic: 'orders', partition: 0, value }]);

it("stores a commit as Kafka's version 3, and then its topic's id", () => {
  expect(stored.value).toEqual(bytes(`0003 0000000000000005 00000002 00016d 0000000000000009 ${ID}`));
  expect(decodeRecord(stored).value).toEqual(value);
});

it('reads a commit of version 4', () => {
  const tagged = bytes(`0004 0000000000000005 00000002 026d 0000000000000009 01 00 10 ${ID}`);
  expect(decodeRecord({ ...stored, value: tagged }).value).toEqual(value);
});
