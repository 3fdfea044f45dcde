import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mapInFlight, MAX_IN_FLIGHT } from './in-flight.ts';

const items = Array.from({ length: 2 * MAX_IN_FLIGHT + 1 }, (_, index) => index);

test('asks about a bounded number at once, and keeps their order', async () => {
  let [inFlight, most] = [0, 0];
  const results = await mapInFlight(items, async (item) => {
    most = Math.max(most, ++inFlight);
    if (item % 2 === 0) await setImmediate();
    await setImmediate();
    inFlight--;
    return item;
  });
  expect([results, most]).toEqual([items, MAX_IN_FLIGHT]);
});

test('throws the error of the first item, however late it comes, and begins no further round', async () => {
  let askedCount = 0;
  const mapped = mapInFlight(items, async (item) => {
    askedCount++;
    if (item === 0) await setImmediate();
    throw new Error(`Item ${item}.`);
  });
  await expect(mapped).rejects.toThrow('Item 0.');
  expect(askedCount).toBe(MAX_IN_FLIGHT);
});
