import { expect, it } from 'vitest';
import { MAX_REMEMBERED_CHARACTERS, ProducerConnections } from './producer-connections.ts';

const PRODUCER = { transactionalId: 'billing', producerId: 7, producerEpoch: 2 };

it('refuses an older connection only in the lane, and for the producer, that has used a newer one', () => {
  const connections = new ProducerConnections();
  expect([1, 2, 2, 1].map((serial) => connections.admit(PRODUCER, 'EndTxn', serial))).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(connections.admit(PRODUCER, 'AddOffsetsToTxn', 1)).toBe(true);
  for (const other of [{ transactionalId: 'other' }, { producerId: 8 }, { producerEpoch: 3 }])
    expect(connections.admit({ ...PRODUCER, ...other }, 'EndTxn', 1)).toBe(true);
  expect(connections.lateCount).toBe(1);
});

it('forgets the idlest lanes when it is full', () => {
  const connections = new ProducerConnections();
  const transactionalId = 'x'.repeat(MAX_REMEMBERED_CHARACTERS / 100);
  connections.admit(PRODUCER, 'idle', 2);
  for (let producerId = 0; producerId < 100; producerId++) {
    connections.admit(PRODUCER, 'busy', 2);
    connections.admit({ ...PRODUCER, transactionalId, producerId }, 'EndTxn', 3);
  }
  expect([connections.admit(PRODUCER, 'idle', 1), connections.admit(PRODUCER, 'busy', 1)]).toEqual([
    true,
    false,
  ]);
});
