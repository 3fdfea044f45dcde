import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  buildBatch,
  DeleteRecordsApi,
  ErrorCode,
  FetchApi,
  ListOffsetsTimestamp,
  OffsetForLeaderEpochApi,
  ProduceApi,
  readRecords,
  splitBatches,
} from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import {
  batchOf,
  connect,
  expectSameLogs,
  metric,
  produceOn,
  produceRequest,
  replicaOf,
  Rig,
} from './support.ts';

const { NONE } = ErrorCode;
let rig: Rig;

beforeAll(async () => {
  rig = await Rig.start();
});
afterAll(() => rig?.close());

async function connectToNew(topic: string, configs = {}) {
  await rig.createTopic(topic, [[1, 2, 3]], configs);
  return connect(rig.cluster.broker(1));
}

const from = (topic, offsets) => [
  {
    topic,
    partitions: Object.entries(offsets).map(([partition, fetchOffset]) => ({
      partition: Number(partition),
      fetchOffset,
      partitionMaxBytes: 1e6,
    })),
  },
];
const valuesOf = ({ records }) =>
  [...splitBatches(records)].flatMap((batch) => readRecords(batch).map(({ value }) => String(value)));

describe('Produce', () => {
  it('applies pipelined requests of every acks in order, and puts the same bytes on every replica', async () => {
    const connection = await connectToNew('pipelined');
    const values = Array.from({ length: 300 }, (_, index) => String(index));
    const answers = values.map((value, index) => {
      const acks = [0, 1, -1][index % 3];
      if (acks !== 0) return produceOn(connection, 'pipelined', batchOf([value]), acks);
      connection.post(ProduceApi, produceRequest('pipelined', batchOf([value]), 0));
      return { errorCode: NONE, baseOffset: index };
    });
    expect(await Promise.all(answers)).toMatchObject(
      values.map((_, baseOffset) => ({ errorCode: NONE, baseOffset })),
    );
    expect(await rig.readAll('pipelined')).toEqual(values);
    await expectSameLogs(rig.cluster.brokers, 'pipelined');

    const total = (name) =>
      metric(rig.cluster.broker(1), `server_brokertopicmetrics_${name}_total{topic="pipelined"}`);
    const { sizeBytes } = await replicaOf(rig.cluster.broker(1), 'pipelined');
    expect(await Promise.all(['messagesin', 'bytesin', 'bytesout'].map(total))).toEqual([
      300,
      sizeBytes,
      sizeBytes,
    ]);
  });

  it('refuses what is invalid, and appends none of it', async () => {
    const connection = await connectToNew('refusing', { 'max.message.bytes': '1000' });
    const corrupt = batchOf(['value']);
    corrupt[corrupt.length - 2] ^= 1;
    const cases = [
      [corrupt, ErrorCode.CORRUPT_MESSAGE],
      [batchOf(['value']).subarray(0, -1), ErrorCode.INVALID_RECORD],
      [Buffer.concat([batchOf(['a']), batchOf(['b'])]), ErrorCode.INVALID_RECORD],
      [Buffer.alloc(3), ErrorCode.INVALID_RECORD],
      [null, ErrorCode.INVALID_RECORD],
      [batchOf(['x'.repeat(1000)]), ErrorCode.MESSAGE_TOO_LARGE],
      [batchOf(['a'], { isControl: true }), ErrorCode.INVALID_RECORD],
      [batchOf(['a'], { isTransactional: true }), ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED],
    ];
    for (const [records, errorCode] of cases) {
      expect(await produceOn(connection, 'refusing', records)).toMatchObject({ errorCode, baseOffset: -1 });
    }
    const errorOf = async (...request) => (await produceOn(...request)).errorCode;
    expect(await errorOf(connection, 'refusing', batchOf(['a']), 2)).toBe(ErrorCode.INVALID_REQUIRED_ACKS);
    expect(await errorOf(connection, 'absent', batchOf(['a']))).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    expect(await errorOf(connection, '__consumer_offsets', batchOf(['a']))).toBe(
      ErrorCode.INVALID_TOPIC_EXCEPTION,
    );
    const follower = await connect(rig.cluster.broker(2));
    expect(await errorOf(follower, 'refusing', batchOf(['a']))).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    const old = await connection.send(ProduceApi, produceRequest('refusing', batchOf(['a'])), 2);
    expect(old.responses[0].partitionResponses[0].errorCode).toBe(ErrorCode.UNSUPPORTED_VERSION);
    expect(await produceOn(connection, 'refusing', batchOf(['a']))).toMatchObject({
      errorCode: NONE,
      baseOffset: 0,
    });
  });

  it('names the records that a compacted topic refuses', async () => {
    const connection = await connectToNew('keyed', { 'cleanup.policy': 'compact' });
    const batch = buildBatch([{ key: Buffer.from('k') }, { key: null }]);
    expect(await produceOn(connection, 'keyed', batch)).toMatchObject({
      errorCode: ErrorCode.INVALID_RECORD,
      recordErrors: [{ batchIndex: 1 }],
    });
  });

  it('closes the connection when a write with acks=0 fails', async () => {
    const connection = await connect(rig.cluster.broker(1));
    connection.post(ProduceApi, produceRequest('absent', batchOf(['a']), 0));
    await eventually(() => expect(connection.isOpen).toBe(false));
  });
});

describe('Fetch', () => {
  it('waits for a record', async () => {
    const connection = await connectToNew('awaited');
    const waiting = connection.send(FetchApi, {
      maxWaitMs: 600_000,
      minBytes: 1,
      topics: from('awaited', [0]),
    });
    await eventually(async () =>
      expect(await metric(rig.cluster.broker(1), 'server_delayedoperationpurgatory_purgatorysize')).toBe(1),
    );
    await rig.write('awaited', ['a']);
    const [partition] = (await waiting).responses[0].partitions;
    expect(partition).toMatchObject({
      highWatermark: 1,
      lastStableOffset: 1,
      logStartOffset: 0,
      preferredReadReplica: -1,
    });
    expect(valuesOf(partition)).toEqual(['a']);
  });

  it('gives empty records beside an error, in every version', async () => {
    const connection = await connectToNew('ranged');
    const { topicId } = (await rig.client.metadata(['ranged'])).topics[0];
    const topics = [{ ...from('ranged', [1, 0])[0], topicId }];
    for (let version = FetchApi.minVersion; version <= FetchApi.maxVersion; version++) {
      const { responses } = await connection.send(FetchApi, { topics }, version);
      expect(responses[0].partitions).toMatchObject([
        { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE, records: Buffer.alloc(0) },
        { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, records: Buffer.alloc(0) },
      ]);
    }
  });

  it('answers only for what changed among a thousand partitions of a session', async () => {
    await rig.createTopic('wide', Array(1000).fill([1, 2]));
    const connection = await connect(rig.cluster.broker(1));
    const full = await connection.send(FetchApi, {
      sessionEpoch: 0,
      topics: from('wide', Array(1000).fill(0)),
    });
    expect(full.responses[0].partitions).toHaveLength(1000);
    const next = (sessionEpoch, rest = {}) =>
      connection.send(FetchApi, { sessionId: full.sessionId, sessionEpoch, minBytes: 1, ...rest });

    const waiting = next(1, { maxWaitMs: 600_000 });
    await rig.write('wide', ['a'], 777);
    const { partitions } = (await waiting).responses[0];
    expect(partitions.map((each) => [each.partitionIndex, valuesOf(each)])).toEqual([[777, ['a']]]);
    expect(await next(2, { topics: from('wide', { 777: 1 }) })).toMatchObject({
      sessionId: full.sessionId,
      responses: [],
    });
    expect(await next(2)).toMatchObject({ errorCode: ErrorCode.INVALID_FETCH_SESSION_EPOCH, sessionId: 0 });
    await next(-1);
    expect(await next(3)).toMatchObject({ errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND });
  });
});

it('ListOffsets finds records by time, inside a compressed batch too', async () => {
  const connection = await connectToNew('timed');
  const startMs = Date.now();
  const records = [0, 30, 20].map((delayMs) => ({ timestamp: startMs + delayMs, value: Buffer.from('x') }));
  await produceOn(connection, 'timed', buildBatch(records, { compression: 'gzip' }));
  const { EARLIEST, LATEST, MAX_TIMESTAMP } = ListOffsetsTimestamp;
  const questions = [EARLIEST, LATEST, MAX_TIMESTAMP, 0, startMs + 1, startMs + 31];
  const answers = await Promise.all(
    questions.map((timestamp) => rig.client.listOffsets('timed', 0, timestamp)),
  );
  expect(answers).toEqual([0, 3, 1, 0, 1, -1]);
});

it('OffsetForLeaderEpoch gives the end of an epoch, and checks the current one', async () => {
  const connection = await connectToNew('epochs');
  await rig.write('epochs', ['a', 'b']);
  const partitions = [
    [0, 0],
    [-1, 9],
    [9, 0],
  ].map(([currentLeaderEpoch, leaderEpoch]) => ({ partition: 0, currentLeaderEpoch, leaderEpoch }));
  const { topics } = await connection.send(OffsetForLeaderEpochApi, {
    topics: [{ topic: 'epochs', partitions }],
  });
  expect(topics[0].partitions).toMatchObject([
    { errorCode: NONE, leaderEpoch: 0, endOffset: 2 },
    { errorCode: NONE, leaderEpoch: -1, endOffset: -1 },
    { errorCode: ErrorCode.UNKNOWN_LEADER_EPOCH },
  ]);
});

it('DeleteRecords moves the start of every replica before it answers', async () => {
  const connection = await connectToNew('trimmed');
  await rig.createTopic('compacted', [[1]], { 'cleanup.policy': 'compact' });
  await rig.write('trimmed', ['a', 'b', 'c']);
  const deleteBefore = async (name, offset) => {
    const request = { timeoutMs: 30_000, topics: [{ name, partitions: [{ partitionIndex: 0, offset }] }] };
    return (await connection.send(DeleteRecordsApi, request)).topics[0].partitions[0];
  };
  expect(await deleteBefore('trimmed', 4)).toMatchObject({ errorCode: ErrorCode.OFFSET_OUT_OF_RANGE });
  expect(await deleteBefore('compacted', 0)).toMatchObject({ errorCode: ErrorCode.POLICY_VIOLATION });
  expect(await deleteBefore('trimmed', 2)).toMatchObject({ errorCode: NONE, lowWatermark: 2 });
  for (const broker of rig.cluster.brokers)
    expect((await replicaOf(broker, 'trimmed')).logStartOffset).toBe(2);
  await expect(rig.client.fetch('trimmed', 0, 1)).rejects.toMatchObject({
    code: ErrorCode.OFFSET_OUT_OF_RANGE,
  });
  expect(await deleteBefore('trimmed', -1)).toMatchObject({ errorCode: NONE, lowWatermark: 3 });
});
