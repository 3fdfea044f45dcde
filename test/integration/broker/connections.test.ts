import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { parseAddress } from '@odradek/platform';
import {
  ApiVersionsApi,
  buildBatch,
  decodeResponse,
  encodeRequest,
  ErrorCode,
  FetchApi,
  FrameReader,
  ListOffsetsApi,
  MetadataApi,
  ProduceApi,
} from '@odradek/protocol';
import fc from 'fast-check';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { connect } from '../../support/connect.ts';
import { eventually } from '../../support/eventually.ts';

const MAX_REQUEST_BYTES = 1_000_000;
let broker;

beforeAll(async () => {
  const topics = ['ordered', 'unacknowledged', 'untouched'].map((name) => ({ name }));
  const cluster = await startTestCluster({
    brokers: 1,
    topics,
    overrides: { 'socket.request.max.bytes': MAX_REQUEST_BYTES },
  });
  broker = cluster.broker(1);
});

async function openSocket(address = broker.address) {
  const socket = connectTcp(parseAddress(address));
  const reader = new FrameReader(1e8);
  const frames = [];
  socket.on('data', (data) => {
    reader.push(data);
    for (let frame = reader.next(); frame; frame = reader.next()) frames.push(frame);
  });
  const closed = new Promise((resolve) => socket.on('close', resolve).on('error', () => {}));
  onTestFinished(() => socket.destroy());
  await once(socket, 'connect');
  return { socket, frames, closed };
}

const request = (api, version, id, body) => Buffer.concat(encodeRequest(api, version, id, 'test', body));
const produce = (name, id, acks, value = 'x') =>
  request(ProduceApi, 9, id, {
    acks,
    timeoutMs: 30_000,
    topicData: [
      {
        name,
        partitionData: [{ index: 0, records: buildBatch([{ value: Buffer.from(value), timestamp: 1 }]) }],
      },
    ],
  });

async function endOffset(name) {
  const topics = [{ name, partitions: [{ partitionIndex: 0, timestamp: -1 }] }];
  return (await (await connect(broker.address)).send(ListOffsetsApi, { replicaId: -1, topics })).topics[0]
    .partitions[0].offset;
}

describe('a client connection', () => {
  it('answers in request order, behind a waiting fetch and past the limit on requests in flight', async () => {
    const { socket, frames } = await openSocket();
    const topics = [{ topic: 'ordered', partitions: [{ partition: 0, partitionMaxBytes: 1000 }] }];
    const waitingFetch = request(FetchApi, 11, 0, { replicaId: -1, maxWaitMs: 50, minBytes: 1, topics });
    const ids = Array.from({ length: 5000 }, (_, index) => index + 1);
    socket.write(
      Buffer.concat([waitingFetch, ...ids.map((id) => produce('ordered', id, -1, 'x'.repeat(200)))]),
    );
    await eventually(() => expect(frames).toHaveLength(ids.length + 1));
    expect(frames.map((frame) => frame.readInt32BE(0))).toEqual([0, ...ids]);
    const offsets = frames
      .slice(1)
      .map(
        (frame) => decodeResponse(ProduceApi, 9, frame).body.responses[0].partitionResponses[0].baseOffset,
      );
    expect(offsets).toEqual(ids.map((id) => id - 1));
  });

  it('appends all that a producer with acks=0 sent before it hung up', async () => {
    const { socket, frames, closed } = await openSocket();
    socket.end(Buffer.concat(Array.from({ length: 5000 }, (_, id) => produce('unacknowledged', id, 0))));
    await closed;
    await eventually(async () => expect(await endOffset('unacknowledged')).toBe(5000));
    expect(frames).toEqual([]);
  });

  it('answers a too-new ApiVersions in version 0, and stays open', async () => {
    const { socket, frames } = await openSocket();
    const tooNew = request(ApiVersionsApi, 4, 1, { clientSoftwareName: 'a', clientSoftwareVersion: '1' });
    tooNew.writeInt16BE(99, 6);
    socket.write(Buffer.concat([tooNew, request(ApiVersionsApi, 0, 2, {})]));
    await eventually(() => expect(frames).toHaveLength(2));
    expect(decodeResponse(ApiVersionsApi, 0, frames[0]).body).toMatchObject({
      errorCode: ErrorCode.UNSUPPORTED_VERSION,
      apiKeys: [{ apiKey: 18, minVersion: 0, maxVersion: 5 }],
    });
  });

  const patched = (position, value) => {
    const frame = request(MetadataApi, 1, 2, { topics: [] });
    frame.writeInt16BE(value, position);
    return frame;
  };
  it.each([
    ['a negative length', Buffer.from('ffffffff', 'hex')],
    ['a length over the limit', Buffer.from((MAX_REQUEST_BYTES + 1).toString(16).padStart(8, '0'), 'hex')],
    ['an empty frame', Buffer.alloc(4)],
    ['HTTP', Buffer.from('GET / HTTP/1.1\r\n\r\n')],
    ['an unknown API', patched(4, 9999)],
    ['an unknown version', patched(6, 99)],
    ['an array longer than its frame', patched(18, 0x7fff)],
  ])('answers what came before %s, then closes and carries out nothing more', async (_name, malformed) => {
    const { socket, frames, closed } = await openSocket();
    socket.write(Buffer.concat([request(ApiVersionsApi, 0, 1, {}), malformed, produce('untouched', 3, 1)]));
    await closed;
    expect(frames.map((frame) => frame.readInt32BE(0))).toEqual([1]);
    expect(await endOffset('untouched')).toBe(0);
  });

  it('survives random bodies for every API and version', async () => {
    const { pid } = broker;
    const { apiKeys } = await (await connect(broker.address)).send(ApiVersionsApi, {}, 0);
    const byte = fc.oneof(fc.constantFrom(0, 0, 0, 1, 2, 255), fc.nat(255));
    for (const { apiKey, minVersion, maxVersion } of apiKeys) {
      const requests = fc.tuple(
        fc.integer({ min: minVersion, max: maxVersion }),
        fc.array(byte, { maxLength: 60, size: 'max' }),
      );
      const attempts = fc.sample(requests, { seed: apiKey, numRuns: 30 }).map(async ([version, body]) => {
        const frame = Buffer.concat([Buffer.alloc(14), Buffer.from(body)]);
        frame.writeInt32BE(frame.length - 4);
        frame.writeInt16BE(apiKey, 4);
        frame.writeInt16BE(version, 6);
        const { socket, closed } = await openSocket();
        socket.end(frame);
        await closed;
      });
      await Promise.all(attempts);
    }
    expect(await endOffset('untouched')).toBe(0);
    expect(broker.pid).toBe(pid);
  });

  it('is closed when idle, and refused beyond max.connections', async () => {
    await using idle = await startTestCluster({ brokers: 1, overrides: { 'connections.max.idle.ms': 100 } });
    await (
      await openSocket(idle.broker(1).address)
    ).closed;

    await using limited = await startTestCluster({ brokers: 1, overrides: { 'max.connections': 2 } });
    const { address } = limited.broker(1);
    const first = await eventually(() => connect(address));
    await eventually(() => connect(address));
    await expect(connect(address)).rejects.toThrow();
    first.close();
    await eventually(() => connect(address));
  });
});
