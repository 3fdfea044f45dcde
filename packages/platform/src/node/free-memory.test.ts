import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { freeMemory } from './free-memory.ts';

const SIZE_BYTES = 256 * 1024 * 1024;

it('frees memory at once, both while its port is closing and after', async () => {
  for (let round = 0; round < 3; round++) {
    const bytes = Buffer.alloc(SIZE_BYTES, 1);
    const heldBytes = process.memoryUsage().arrayBuffers;
    freeMemory(bytes.subarray(10));
    expect(bytes).toHaveLength(0);
    expect(heldBytes - process.memoryUsage().arrayBuffers).toBeGreaterThan(SIZE_BYTES / 2);
    await nextTurn();
  }
});

it('leaves alone the pool that small buffers share', () => {
  const [freed, kept] = [Buffer.from('freed'), Buffer.from('kept')];
  freeMemory(freed);
  expect(String(kept)).toBe('kept');
});
