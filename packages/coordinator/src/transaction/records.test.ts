import { expect, it } from 'vitest';
import { decodeRecord, transactionRecord } from './records.ts';

const TRANSACTION = {
  transactionalId: 'id',
  producerId: 7,
  producerEpoch: 2,
  timeoutMs: 60_000,
  state: 'PrepareAbort',
  partitions: new Map([['t', new Set([0, 5])]]),
  updateTimestampMs: 1001,
  startTimestampMs: 1000,
  transactionVersion: 1,
  bumpedFrom: { producerId: 7, producerEpoch: 1 },
} as const;

const hex = (text: string) => Buffer.from(text.replaceAll(/\s/g, ''), 'hex');
const KEY = hex('0000 0002 6964');

it("writes version 1 of Kafka's record, and reads it back", () => {
  const value = hex(`0001 0000000000000007 0002 0000ea60 03 02 0274 03 00000000 00000005 00
    00000000000003e9 00000000000003e8 02 00 08 0000000000000007 904e 02 0001`);
  expect(transactionRecord('id', TRANSACTION)).toEqual({ key: KEY, value });
  expect(decodeRecord({ key: KEY, value }).transaction).toEqual(TRANSACTION);
});

it("keeps what version 2 of transactions adds under Kafka's tags", () => {
  const rotating = { ...TRANSACTION, transactionVersion: 2, nextProducerId: 9 } as const;
  const record = transactionRecord('id', rotating);
  expect(record.value.toString('hex')).toContain(hex('01 08 0000000000000009 02 02 0002').toString('hex'));
  expect(decodeRecord(record).transaction).toEqual(rotating);
});
