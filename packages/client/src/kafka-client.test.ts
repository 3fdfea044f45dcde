import { expect, test } from 'vitest';
import {
  batchBaseSequence,
  batchProducerId,
  buildBatch,
  DescribeClusterApi,
  ErrorCode,
  FetchApi,
  ListOffsetsTimestamp,
  MetadataApi,
} from '@odradek/protocol';
import { Consumer, Producer } from './index.ts';
import { clientOf, startFakeBroker } from './test-support/fake-broker.ts';

const produced = (result: object) => ({ responses: [{ partitionResponses: [result] }] });
const fetched = (result: object) => ({ responses: [{ topic: 't', partitions: [result] }] });

test('speaks the newest version that both ends have, and names an API that is missing', async () => {
  const connection = await clientOf([await startFakeBroker()]).connectionTo(1);
  expect(connection.versionFor(MetadataApi)).toBe(7);
  await expect(connection.send(DescribeClusterApi, {})).rejects.toThrow('no version of DescribeCluster');
});

test('does not wait out a bootstrap server that accepts and stays silent', async () => {
  const servers = [await startFakeBroker({ ApiVersions: () => undefined }), await startFakeBroker()];
  const { brokers } = await clientOf(servers, { connectTimeoutMs: 1e9 }).metadata([]);
  expect(`127.0.0.1:${brokers[0].port}`).toBe(servers[1]);
});

test('says so when something else answers at the address', async () => {
  const server = await startFakeBroker({
    ApiVersions: (_, socket) => void socket.write([Buffer.from('HTTP/1.1 400')]),
  });
  await expect(clientOf([server]).metadata([])).rejects.toThrow("does not speak Kafka's protocol");
});

test('a request that times out closes its connection', async () => {
  const connection = await clientOf([await startFakeBroker({ Fetch: () => undefined })]).connectionTo(1);
  await expect(connection.send(FetchApi, {}, undefined, 1)).rejects.toMatchObject({ code: 'ETIMEDOUT' });
  expect(connection.isOpen).toBe(false);
});

test('a producer resends a batch unchanged after a lost connection or a moved leader', async () => {
  const sent: number[][] = [];
  const server = await startFakeBroker({
    Produce({ topicData }, socket) {
      const { records } = topicData[0].partitionData[0];
      const attempt = sent.push([batchProducerId(records), batchBaseSequence(records)]);
      if (attempt === 1) return socket.destroy();
      return produced({ errorCode: attempt === 2 ? ErrorCode.NOT_LEADER_OR_FOLLOWER : 0 });
    },
  });
  const producer = new Producer(clientOf([server]), 1, { topic: 't' });
  await producer.send([{}, {}]);
  await producer.send([{}]);
  expect(sent.join(' ')).toBe('5,0 5,0 5,0 5,2');
  expect(producer.acknowledgedCount).toBe(3);
});

test('retries end with the last error', async () => {
  const server = await startFakeBroker({
    Produce: () => produced({ errorCode: ErrorCode.NOT_ENOUGH_REPLICAS }),
  });
  await expect(clientOf([server], { retryTimeoutMs: 30 }).produce('t', 0, [{}])).rejects.toThrow(
    't-0: NOT_ENOUGH_REPLICAS',
  );
});

test('a fetch leaves out earlier records, control batches and a partial batch', async () => {
  const records = [
    buildBatch([{}, {}, {}], { baseOffset: 10 }),
    buildBatch([{}], { baseOffset: 13, isControl: true }),
    buildBatch([{}], { baseOffset: 14 }).subarray(0, -1),
  ];
  const result = await clientOf([await startFakeBroker({ Fetch: () => fetched({ records }) })]).fetch(
    't',
    0,
    11,
  );
  expect(result).toMatchObject({ records: [{ offset: 11 }, { offset: 12 }], nextOffset: 14 });
});

test('a consumer whose records were deleted goes on from the oldest, and warns', async () => {
  const server = await startFakeBroker({
    Fetch: ({ topics }) =>
      fetched(
        topics[0].partitions[0].fetchOffset < 20
          ? { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE }
          : { records: buildBatch([{}], { baseOffset: 20 }) },
      ),
    ListOffsets: ({ topics }) => ({
      topics: [
        {
          partitions: [
            { offset: topics[0].partitions[0].timestamp === ListOffsetsTimestamp.EARLIEST ? 20 : 21 },
          ],
        },
      ],
    }),
  });
  const warnings: string[] = [];
  const consumer = new Consumer(clientOf([server], { onWarning: (message) => warnings.push(message) }));
  consumer.assign([{ topic: 't', partition: 0, offset: 3 }]);
  let records = [];
  while (records.length === 0) records = await consumer.poll();
  expect(records).toMatchObject([{ offset: 20 }]);
  expect(warnings).toContain('t-0 has no offset 3; continuing from 20');
});
