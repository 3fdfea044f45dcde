import { deferred, ManualClock } from '@odradek/platform';
import { batchBaseSequence, buildBatch, ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { AppendOrder } from './append-order.ts';
import { isLateWrite } from './produce-verification.ts';
import { produceHandler } from './produce.ts';

/** A leader of every partition, with no transaction open, and a coordinator that answers when it is told to. */
function start() {
  const appended: number[] = [];
  const questions = [];
  const waiters = [];
  const partition = {
    log: { logStartOffset: 0 },
    guardTransaction: () => ({}),
    append(batch: Buffer) {
      const offset = appended.push(batchBaseSequence(batch)) - 1;
      return { baseOffset: offset, lastOffset: offset };
    },
    addWaiter: (_milestone, waiter) => waiters.push(waiter),
  };
  const verify = () => questions[questions.push(deferred()) - 1].promise;
  const broker = {
    platform: { clock: new ManualClock() },
    replicaManager: { leaderPartition: () => partition },
    transactionVerifier: { verify },
    transactionCoordinator: { producerConnections: { admit: () => true } },
    metadataCache: { topic: () => undefined },
  };
  const sharedConnection = { appendOrder: new AppendOrder() };
  const produce = async (
    baseSequence: number,
    { transactionalId = 'id', connection = sharedConnection, producerIds = [1], apiVersion = 9 } = {},
  ) => {
    const partitionData = producerIds.map((producerId, index) => ({
      index,
      records: buildBatch([{}], {
        producerId,
        producerEpoch: 0,
        baseSequence,
        isTransactional: transactionalId !== null,
      }),
    }));
    const request = { transactionalId, acks: -1, timeoutMs: 1000, topicData: [{ name: 't', partitionData }] };
    const { responses } = await produceHandler.handle(request, { broker, connection, apiVersion });
    return responses[0].partitionResponses.map(({ errorCode }) => errorCode);
  };
  const answer = (index: number, ...codes: number[]) => {
    questions[index].resolve(codes);
    return new Promise(setImmediate);
  };
  const commit = () => waiters.splice(0).forEach((waiter) => waiter.settle(ErrorCode.NONE));
  return { appended, questions, produce, answer, commit };
}

test("requests are verified side by side, append in their connection's order, and hold up no other", async () => {
  const { appended, questions, produce, answer, commit } = start();
  const answers = [produce(0), produce(1), produce(2, { transactionalId: null })];
  answers.push(produce(50, { transactionalId: null, connection: { appendOrder: new AppendOrder() } }));
  expect(questions).toHaveLength(2);
  await answer(1, ErrorCode.NONE);
  expect(appended).toEqual([50]);
  await answer(0, ErrorCode.NONE);
  expect(appended).toEqual([50, 0, 1, 2]);
  answers.push(produce(3, { transactionalId: null }));
  expect(appended.at(-1)).toBe(3);
  commit();
  expect((await Promise.all(answers)).flat()).toEqual([0, 0, 0, 0, 0]);
});

test.each([
  ['TRANSACTION_ABORTABLE', 'INVALID_TXN_STATE', 10],
  ['TRANSACTION_ABORTABLE', 'TRANSACTION_ABORTABLE', 11],
  ['UNKNOWN_SERVER_ERROR', 'UNKNOWN_SERVER_ERROR', 12],
  ['PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH'],
  ['INVALID_PRODUCER_ID_MAPPING', 'INVALID_PRODUCER_ID_MAPPING'],
  ['CONCURRENT_TRANSACTIONS', 'NOT_ENOUGH_REPLICAS', 11],
  ['CONCURRENT_TRANSACTIONS', 'CONCURRENT_TRANSACTIONS', 12],
  ['NOT_COORDINATOR', 'NOT_ENOUGH_REPLICAS'],
  ['NETWORK_EXCEPTION', 'NOT_ENOUGH_REPLICAS'],
])("the coordinator's %s fails just that partition, with %s", async (told, answered, apiVersion = 9) => {
  const { appended, produce, answer, commit } = start();
  const codes = produce(0, { producerIds: [1, 1], apiVersion });
  await answer(0, ErrorCode[told], ErrorCode.NONE);
  commit();
  expect(await codes).toEqual([ErrorCode[answered], ErrorCode.NONE]);
  expect(appended).toHaveLength(1);
});

test("one producer's verification vouches for no other", async () => {
  const { appended, produce } = start();
  await expect(produce(0, { producerIds: [1, 2] })).rejects.toMatchObject({
    code: ErrorCode.INVALID_PRODUCER_ID_MAPPING,
  });
  expect(appended).toEqual([]);
});

test("a write's connection is noted once for each partition that exists", () => {
  const lanes = [];
  const orders = { partitions: [{}, {}] };
  const broker = {
    transactionCoordinator: { producerConnections: { admit: (_producer, lane) => lanes.push(lane) > 1 } },
    metadataCache: { topic: (name) => (name === 'orders' ? orders : undefined) },
  };
  const records = buildBatch([{}], {
    producerId: 1,
    producerEpoch: 0,
    baseSequence: 0,
    isTransactional: true,
  });
  const partitionData = [0, 1, 0, 2, -1].map((index) => ({ index, records }));
  const topicData = ['orders', 'unknown', 'orders'].map((name) => ({ name, partitionData }));
  expect(isLateWrite({ transactionalId: 'id', topicData }, { broker, connection: {}, apiVersion: 9 })).toBe(
    true,
  );
  expect(lanes).toEqual(['0 orders-0', '0 orders-1']);
});
