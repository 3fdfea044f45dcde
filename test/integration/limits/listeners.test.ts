import { WebSocket } from 'ws';
import { formatAddress } from '@odradek/platform';
import {
  ApiVersionsApi,
  buildBatch,
  ErrorCode,
  ListOffsetsApi,
  MetadataApi,
  ProduceApi,
} from '@odradek/protocol';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { connect } from '../../support/connect.ts';
import { eventually } from '../../support/eventually.ts';
import {
  bomb,
  lengthPrefix,
  MEBIBYTE,
  produceRequest,
  produceResult,
  refusals,
  request,
  socketsTo,
} from './support.ts';

let cluster;
let broker;

beforeAll(async () => {
  cluster = await startTestCluster({
    brokers: 1,
    topics: [
      { name: 'ordered' },
      { name: 'unacknowledged' },
      { name: 'dated' },
      { name: 'bounded', configs: { 'max.decompressed.message.bytes': 1000 } },
    ],
    overrides: {
      'request.max.entries': 1000,
      'message.max.decompressed.bytes': 10 * MEBIBYTE,
      'max.decompressed.message.bytes': 9.25 * MEBIBYTE,
    },
  });
  broker = cluster.broker(1);
});

const zeros = (mebibytes, compression = 'gzip') =>
  buildBatch([{ value: Buffer.alloc(mebibytes * MEBIBYTE) }], { compression });
const times = (length, make) => Promise.all(Array.from({ length }, make));
const closedCount = (clients) => clients.filter(({ socket }) => socket.closed).length;

it('appends pipelined batches in order, wherever each is inflated, and refuses a bomb of each codec', async () => {
  const { socket, frames } = await socketsTo(broker.address)();
  const bombs = ['gzip', 'snappy', 'lz4', 'zstd'].map((codec) => bomb(codec, 11));
  const batches = [zeros(9), zeros(0, 'none'), ...bombs, zeros(2, 'lz4'), zeros(0)];
  socket.write(Buffer.concat(batches.map((batch) => produceRequest('ordered', batch))));
  await eventually(() => expect(frames).toHaveLength(batches.length));
  const tooLarge = {
    errorCode: ErrorCode.MESSAGE_TOO_LARGE,
    errorMessage: expect.stringContaining('10485760'),
  };
  const at = (baseOffset) => ({ errorCode: ErrorCode.NONE, baseOffset });
  expect(frames.map(produceResult)).toMatchObject([at(0), at(1), ...bombs.map(() => tooLarge), at(2), at(3)]);
  expect(await refusals(broker, 'message.max.decompressed.bytes')).toBe(4);
});

it("holds a compressed record to its topic's max.decompressed.message.bytes, or else the broker's", async () => {
  const { socket, frames } = await socketsTo(broker.address)();
  const cases = [
    ['bounded', zeros(0), ErrorCode.NONE],
    ['bounded', zeros(0.5), ErrorCode.INVALID_RECORD],
    ['bounded', zeros(3), ErrorCode.INVALID_RECORD],
    ['ordered', zeros(9.5), ErrorCode.INVALID_RECORD],
  ];
  socket.write(Buffer.concat(cases.map(([topic, batch]) => produceRequest(topic, batch))));
  await eventually(() => expect(frames).toHaveLength(cases.length));
  expect(frames.map(produceResult)).toMatchObject(cases.map(([, , errorCode]) => ({ errorCode })));
});

it('refuses a timestamp more than an hour ahead, and so one in microseconds', async () => {
  const { socket, frames } = await socketsTo(broker.address)();
  for (const timestamp of [Date.now() * 1000, Date.now() + 70 * 60_000, Date.now() + 50 * 60_000]) {
    socket.write(produceRequest('dated', buildBatch([{ timestamp }])));
  }
  await eventually(() => expect(frames).toHaveLength(3));
  expect(frames.map(produceResult)).toMatchObject([
    { errorCode: ErrorCode.INVALID_TIMESTAMP },
    { errorCode: ErrorCode.INVALID_TIMESTAMP },
    { errorCode: ErrorCode.NONE, baseOffset: 0 },
  ]);
});

it('appends the large batches of a producer with acks=0 that has hung up', async () => {
  const { socket } = await socketsTo(broker.address)();
  socket.end(Buffer.concat(Array(5).fill(produceRequest('unacknowledged', zeros(2), 0))));
  const connection = await connect(broker.address);
  const topics = [{ name: 'unacknowledged', partitions: [{ partitionIndex: 0, timestamp: -1 }] }];
  await eventually(async () => {
    const answer = await connection.send(ListOffsetsApi, { replicaId: -1, topics });
    expect(answer.topics[0].partitions[0].offset).toBe(5);
  });
});

it('counts partitions, topics and long strings against request.max.entries', async () => {
  const partitions = (length) => ({
    acks: 1,
    topicData: [{ name: 'absent', partitionData: Array.from({ length }, (_, index) => ({ index })) }],
  });
  const { topicData } = partitions(999);
  const { responses } = await (await connect(broker.address)).send(ProduceApi, { acks: 1, topicData });
  expect(responses[0].partitionResponses).toHaveLength(999);
  const open = socketsTo(broker.address);
  for (const bytes of [
    request(ProduceApi, 9, partitions(1000)),
    request(MetadataApi, 9, { topics: Array(1001).fill({ name: 'a' }) }),
    request(MetadataApi, 9, { topics: Array(10).fill({ name: 'a'.repeat(30_000) }) }),
  ]) {
    const { socket, frames, closed } = await open();
    socket.write(bytes);
    await closed;
    expect(frames).toEqual([]);
  }
  expect(await refusals(broker, 'request.max.entries')).toBe(3);
});

it('answers a health check past any number of silent HTTP connections, and drops one that floods', async () => {
  const open = socketsTo(broker.httpAddress);
  const silent = await times(300, open);
  await eventually(() => expect(closedCount(silent)).toBeGreaterThanOrEqual(300 - 256));
  expect((await eventually(() => fetch(`http://${broker.httpAddress}/ready`))).status).toBe(200);
  const flood = await open();
  flood.readsFrames = false;
  let answers = '';
  flood.socket
    .on('data', (data) => (answers += data))
    .write('GET /state HTTP/1.1\r\nHost: a\r\n\r\n'.repeat(1000));
  await flood.closed;
  expect(answers.split('200 OK').length).toBeLessThan(10);
});

it('lets a peer in past any number of strangers', async () => {
  const { metadataCache } = await (await fetch(`http://${broker.httpAddress}/state/summary`)).json();
  const address = formatAddress(metadataCache.brokers[0].controlEndpoint);
  const greet = () => {
    const webSocket = new WebSocket(`ws://${address}/`).on('error', () => undefined);
    onTestFinished(() => webSocket.terminate());
    return new Promise((resolve) => {
      webSocket.once('message', () => resolve('greeted')).once('close', () => resolve('refused'));
    });
  };
  for (let count = 0; count < 6; count++)
    expect(new Set(await times(100, greet))).toEqual(new Set(['greeted']));
  await cluster.addBroker();
  await cluster.waitUntilHealthy();
});

it.each([
  ['SASL', { sasl: { users: { alice: 'secret' } } }],
  ['TLS', { tls: true }],
])('bounds the connections that have not finished %s, in number and in time', async (name, security) => {
  const overrides = { 'max.unauthenticated.connections': 10, 'connections.max.unauthenticated.ms': 2000 };
  await using secured = await startTestCluster({ brokers: 1, ...security, overrides });
  const target = secured.broker(1);
  const open = socketsTo(target.address);
  if (name === 'SASL') {
    const { socket, frames, closed } = await open();
    socket.write(Buffer.concat([request(ApiVersionsApi, 0, {}), lengthPrefix(MEBIBYTE)]));
    await closed;
    expect(frames).toHaveLength(1);
    expect(await refusals(target, 'sasl.server.max.receive.size')).toBe(1);
  }
  await Promise.all((await times(30, open)).map(({ closed }) => closed));
  const displacedCount = await refusals(target, 'max.unauthenticated.connections');
  expect(displacedCount).toBeGreaterThan(0);
  expect(await refusals(target, 'connections.max.unauthenticated.ms')).toBe(30 - displacedCount);
  expect(displacedCount).toBeLessThanOrEqual(20);
});
