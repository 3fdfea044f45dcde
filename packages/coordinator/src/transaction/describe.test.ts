import { ManualClock } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { listTransactions } from './describe.ts';

async function list(transactionalIdPattern: string, ...ids: string[]) {
  const transactions = ids.map((transactionalId) => ({ transactionalId, partitions: new Map() }));
  const filters = { stateFilters: [], producerIdFilters: [], durationFilter: -1, transactionalIdPattern };
  const { transactionStates } = await listTransactions(transactions, filters, new ManualClock());
  return transactionStates.map(({ transactionalId }) => transactionalId);
}

it('lists the ids that a pattern matches as a whole, without backtracking', async () => {
  expect(await list('(a+)+', 'aa', `${'a'.repeat(100)}b`)).toEqual(['aa']);
});

it.each([
  ['is not RE2', '(?=a)a', 'a'],
  ['would hold the thread', '(.*){1000}', 'a'.repeat(30_000)],
])('refuses a pattern that %s', async (_, pattern, id) => {
  await expect(list(pattern, id)).rejects.toMatchObject({ code: ErrorCode.INVALID_REGULAR_EXPRESSION });
});
