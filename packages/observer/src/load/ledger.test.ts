import { expect, test } from 'vitest';
import { Ledger } from './ledger.ts';

function read(ledger: Ledger, numbers: number[], position: number) {
  for (const number of numbers) ledger.onRead(number);
  ledger.onPosition(position);
}

test('counts a record once it is both acknowledged and read, in either order', () => {
  const ledger = new Ledger();
  expect([ledger.onAcknowledged(2, 100), ledger.position]).toEqual([true, 100]);
  read(ledger, [0, 1, 2], 103);
  expect(ledger).toMatchObject({ acknowledged: 2, read: 2 });
  expect(ledger.onAcknowledged(2, 102)).toBe(false);
  expect(ledger).toMatchObject({ acknowledged: 4, read: 3, lost: 0, duplicated: 0, unreadCount: 1 });
});

test('a record is lost once the reader has passed its offset, and not before', () => {
  const ledger = new Ledger();
  ledger.onAcknowledged(4, 0);
  read(ledger, [0, 2], 3);
  expect(ledger).toMatchObject({ read: 2, lost: 1, unreadCount: 1 });
});

test('counts a second copy as a duplicate', () => {
  const ledger = new Ledger();
  ledger.onAcknowledged(1, 0);
  read(ledger, [0, 0], 2);
  expect(ledger).toMatchObject({ read: 1, lost: 0, duplicated: 1 });
});

test('offsets that are given again were lost, even those that had been read', () => {
  const ledger = new Ledger();
  ledger.onAcknowledged(10, 0);
  read(ledger, [0, 1, 2, 3, 4, 5, 6, 7], 8);
  expect([ledger.onAcknowledged(2, 5), ledger.position]).toEqual([true, 5]);
  read(ledger, [10, 11], 7);
  expect(ledger).toMatchObject({ acknowledged: 12, read: 7, lost: 5, unreadCount: 0 });
});

test('a loss counts once, even if the reader finds it before the writer does', () => {
  const ledger = new Ledger();
  ledger.onAcknowledged(8, 0);
  read(ledger, [0, 1, 2, 3], 4);
  read(ledger, [8, 9, 10, 11], 8);
  ledger.onAcknowledged(4, 4);
  expect(ledger).toMatchObject({ acknowledged: 12, read: 8, lost: 4, duplicated: 0, unreadCount: 0 });
});

test('another producer’s records are not counted among the lost', () => {
  const ledger = new Ledger();
  ledger.onAcknowledged(4, 0);
  ledger.onAcknowledged(2, 50);
  read(ledger, [0, 1, 2, 3, 4, 5], 52);
  ledger.onAcknowledged(1, 10);
  expect(ledger).toMatchObject({ acknowledged: 7, read: 4, lost: 2, unreadCount: 1 });
});
