import { deferred } from '@odradek/platform';
import { expect, it } from 'vitest';
import { ReadGate } from './read-gate.ts';

it('runs a few large reads at a time, lets small ones by, and outlives a failure', async () => {
  const gate = new ReadGate();
  const started = [];
  const reads = Array.from({ length: 6 }, () =>
    gate.run(50e6, () => started[started.push(deferred()) - 1].promise).catch(() => 'failed'),
  );
  expect(await gate.run(1000, async () => 'small')).toBe('small');
  expect(started).toHaveLength(4);
  started[0].reject(new Error('EIO'));
  expect(await reads[0]).toBe('failed');
  expect(started).toHaveLength(5);
});
