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

test('each turn starts at another address, in whatever order DNS gives them', async () => {
  const addresses = ['127.0.0.2', '127.0.0.3', '127.0.0.4'].map((address) => ({ address, family: 4 }));
  const system = async () => {
    addresses.unshift(addresses.pop());
    return [...addresses];
  };
  const lookup = createLookup({ system, direct: system });
  const firsts = [];
  for (const turn of [3, 4, 5]) firsts.push(await promisify(lookup.inTurn(turn))('ensemble', {}));
  expect(firsts).toEqual(['127.0.0.2', '127.0.0.3', '127.0.0.4']);
  expect(await promisify(lookup.inTurn(1))('ensemble', { all: true })).toHaveLength(3);
});
