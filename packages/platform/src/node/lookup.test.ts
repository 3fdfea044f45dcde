import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { deferred } from '../deferred.ts';
import { createLookup, nodeLookup } from './lookup.ts';

const ADDRESSES = [{ address: '127.0.0.2', family: 4 }];

test('a stuck system lookup is shared, and DNS answers in its place', async () => {
  const system = vi.fn(() => new Promise<never>(() => undefined));
  const lookup = promisify(createLookup({ system, direct: async () => ADDRESSES }));
  const answers = await Promise.all([lookup('peer', { all: true }), lookup('peer', {})]);
  expect(answers).toEqual([ADDRESSES, '127.0.0.2']);
  expect(system).toHaveBeenCalledOnce();
});

test("only the system's failure counts, and it is not remembered", async () => {
  const slow = deferred<typeof ADDRESSES>();
  const system = vi.fn().mockReturnValueOnce(slow.promise).mockResolvedValue(ADDRESSES);
  const direct = vi.fn().mockRejectedValue(new Error('from DNS'));
  const lookup = promisify(createLookup({ system, direct }));
  const first = lookup('peer', { all: true });
  await vi.waitFor(() => expect(direct).toHaveBeenCalled(), 30_000);
  slow.reject(new Error('from the system'));
  await expect(first).rejects.toThrow('from the system');
  expect(await lookup('peer', { all: true })).toEqual(ADDRESSES);
});

test('finds localhost', async () => {
  expect(await promisify(nodeLookup)('localhost', { all: true })).toContainEqual({
    address: '127.0.0.1',
    family: 4,
  });
});
