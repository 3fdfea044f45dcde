import { ErrorCode, InitProducerIdApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { Coordinator, findCoordinators } from './index.ts';
import { clientOf, startFakeBroker } from './test-support/fake-broker.ts';

test('a thousand coordinators take one search, and only one that it misses takes another', async () => {
  const searchedCounts: number[] = [];
  const server = await startFakeBroker({
    FindCoordinator({ coordinatorKeys }) {
      const isFirst = searchedCounts.push(coordinatorKeys.length) === 1;
      const errorOf = (key: string) => (isFirst && key === 'id-7' ? ErrorCode.COORDINATOR_NOT_AVAILABLE : 0);
      return { coordinators: coordinatorKeys.map((key) => ({ key, nodeId: 1, errorCode: errorOf(key) })) };
    },
  });
  const client = clientOf([server]);
  const keys = Array.from({ length: 1002 }, (_, index) => `id-${index}`);
  const found = await findCoordinators(client, 'Transaction', keys);
  for (const key of ['id-0', 'id-7', 'id-1001'])
    await new Coordinator(client, 'Transaction', key, found.get(key)).ask(InitProducerIdApi, {}, (it) => it);
  expect(searchedCounts).toEqual([1000, 2, 1]);
});
