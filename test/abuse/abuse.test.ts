// One broker of three, the controller, meets every kind of abuse at once, while kafkajs goes on using it.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiVersionsApi,
  buildBatch,
  decodeResponse,
  ErrorCode,
  FetchApi,
  ListOffsetsApi,
  MetadataApi,
} from '@odradek/protocol';
import { CompressionTypes, Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startTestCluster } from '../support/cluster.ts';
import { connect } from '../support/connect.ts';
import { eventually } from '../support/eventually.ts';
import { lacks } from '../support/requirements.ts';
import {
  bomb,
  lengthPrefix,
  MEBIBYTE,
  metric,
  produceRequest,
  produceResult,
  refusals,
  request,
  socketsTo,
} from '../integration/limits/support.ts';

const CONNECTION_COUNT = 5000;
const HEAP_CAP = '--max-old-space-size=256';
/** The two budgets of 512 MiB, the heaps, one batch of 128 MiB twice over, and garbage not yet collected. */
const MAX_RESIDENT_BYTES = 2048 * MEBIBYTE;
const BUDGET_BYTES = 512 * MEBIBYTE;
const CODECS = ['gzip', 'lz4', 'zstd', 'snappy'];
const BOMBERS_OF_EACH_CODEC = 50;
const PATIENCE_MS = 90_000;

const range = (length: number) => Array.from({ length }, (_, index) => index);
const procFile = (pid, name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');

function whyCannotRun() {
  const reason = lacks('linux');
  if (reason) return reason;
  const openFiles = Number(/Max open files +(\d+)/.exec(procFile('self', 'limits'))?.[1] ?? Infinity);
  if (openFiles >= 8192) return undefined;
  const shortage = `ulimit -Hn is ${openFiles}, and ${CONNECTION_COUNT} connections need 8192`;
  if (process.env.CI) throw new Error(`CI must run every test, but ${shortage}.`);
  process.stderr.write(`Skipping tests: ${shortage}.\n`);
  return shortage;
}

/** Writes and reads numbered records, with no retries: any failed request or lost connection is a failure. */
async function startSteadyClient(brokers: string[]) {
  const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING, connectionTimeout: 30_000 });
  const consumer = kafka.consumer({ groupId: 'steady', maxWaitTimeInMs: 100 });
  const producer = kafka.producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    retry: { retries: 0 },
  });
  const [received, failures] = [[], []];
  let [sentCount, slowestMs, isStopping] = [0, 0, false];
  const disconnect = () => Promise.all([consumer.disconnect(), producer.disconnect()]);
  onTestFinished(disconnect);
  await Promise.all([consumer.connect(), producer.connect()]);
  await consumer.subscribe({ topic: 'steady', fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void received.push(Number(message.key)) });
  for (const event of [consumer.events.CRASH, consumer.events.GROUP_JOIN]) {
    consumer.on(event, ({ type }) => failures.push(type));
  }

  const send = async () => {
    for (; !isStopping; sentCount++) {
      // Now and then, a batch that inflates too far for the main thread.
      const value = Buffer.alloc(sentCount % 20 === 19 ? 2 * MEBIBYTE : 100);
      const startedAtMs = performance.now();
      const messages = [{ key: String(sentCount), value }];
      await producer.send({ topic: 'steady', acks: -1, compression: CompressionTypes.GZIP, messages });
      slowestMs = Math.max(slowestMs, performance.now() - startedAtMs);
      await sleep(10);
    }
  };
  const sending = send().catch((error) => failures.push(error));
  return {
    async isServed() {
      const wanted = sentCount + 20;
      await eventually(
        () => expect(failures.length > 0 || received.length >= wanted).toBe(true),
        PATIENCE_MS,
      );
      expect(failures).toEqual([]);
    },
    async stop() {
      isStopping = true;
      await sending;
      expect(failures).toEqual([]);
      await eventually(() => expect(received).toEqual(range(sentCount)));
      // While the brokers are up: kafkajs can spin for ever if it is disconnected as they go.
      await disconnect();
      return { sentCount, slowestMs };
    },
  };
}

async function epochsOf(broker) {
  const { metadataCache } = await (await fetch(`http://${broker.httpAddress}/state/summary`)).json();
  const { topics } = await (await connect(broker.address)).send(MetadataApi, { topics: null });
  const { controllerId, controllerEpoch, brokers } = metadataCache;
  return { controllerId, controllerEpoch, brokers, topics };
}

const fetchRequest = (topic, partitions, maxWaitMs = 0) =>
  request(FetchApi, 11, {
    replicaId: -1,
    maxWaitMs,
    minBytes: 1,
    maxBytes: 50 * MEBIBYTE,
    sessionEpoch: -1,
    topics: [
      { topic, partitions: partitions.map((partition) => ({ partition, partitionMaxBytes: 50 * MEBIBYTE })) },
    ],
  });

it.skipIf(whyCannotRun())(
  'serves a well-behaved client through abuse, in a 256 MB heap',
  { timeout: 300_000 },
  async () => {
    vi.stubEnv('NODE_OPTIONS', HEAP_CAP);
    onTestFinished(() => void vi.unstubAllEnvs());
    const cluster = await startTestCluster({
      brokers: 3,
      overrides: {
        'offsets.topic.num.partitions': 3,
        'replica.lag.time.max.ms': 30_000,
        'message.max.bytes': 8 * MEBIBYTE,
      },
    });
    const broker = await cluster.controller();
    expect(procFile(broker.pid, 'environ')).toContain(HEAP_CAP);
    const others = cluster.brokers.map(({ id }) => id).filter((id) => id !== broker.id);
    const admin = new Kafka({ brokers: [broker.address], logLevel: logLevel.NOTHING }).admin();
    const on = (topic, replicas) => ({ topic, replicaAssignment: [{ partition: 0, replicas }] });
    await admin.createTopics({
      topics: [on('steady', [broker.id, ...others]), on('bulk', [broker.id]), on('bombs', [broker.id])],
    });
    await admin.disconnect();

    const open = socketsTo(broker.address);
    const loader = await open();
    const bulk = produceRequest('bulk', buildBatch([{ value: randomBytes(MEBIBYTE) }]));
    for (let count = 0; count < 64; count++) loader.socket.write(bulk);
    const vast = buildBatch([{ value: Buffer.alloc(100 * MEBIBYTE), timestamp: 5 }], { compression: 'lz4' });
    loader.socket.write(produceRequest('bombs', vast));
    const bombs = CODECS.map((codec) => produceRequest('bombs', bomb(codec, 129)));
    await eventually(() => expect(loader.frames).toHaveLength(65));
    expect(new Set(loader.frames.map((frame) => produceResult(frame).errorCode))).toEqual(
      new Set([ErrorCode.NONE]),
    );

    const steady = await startSteadyClient([broker.address]);
    await steady.isServed();
    await cluster.waitUntilHealthy();
    const before = await epochsOf(broker);
    const hasMet = (limit, countBefore = 0) =>
      eventually(
        async () => expect(await refusals(broker, limit), limit).toBeGreaterThan(countBefore),
        PATIENCE_MS,
      );

    // 5,000 connections at once, each of which is served.
    const clients = await Promise.all(range(CONNECTION_COUNT).map(open));
    for (const { socket } of clients) socket.write(request(ApiVersionsApi, 0, {}));
    await eventually(
      () => expect(clients.every(({ frames }) => frames.length === 1)).toBe(true),
      PATIENCE_MS,
    );
    expect(await metric(broker, 'kafka_server_socket_server_metrics_connection_count')).toBeGreaterThan(
      CONNECTION_COUNT,
    );
    const take = (count) => clients.splice(0, count);

    // A byte a second, for the rest of the run.
    const slowSenders = take(2000);
    for (const { socket } of slowSenders) socket.write(lengthPrefix(MEBIBYTE));
    const drip = setInterval(() => slowSenders.forEach(({ socket }) => socket.write('x')), 1000);
    onTestFinished(() => clearInterval(drip));

    // Readers that ask for 50 MiB again and again, and never read.
    for (const { socket } of take(100))
      socket.pause().write(Buffer.concat(Array(20).fill(fetchRequest('bulk', [0]))));
    await hasMet('queued.max.response.bytes');
    await steady.isServed();

    // Requests of 100 MiB that stop part way.
    const part = Buffer.concat([lengthPrefix(100 * MEBIBYTE), Buffer.alloc(8 * MEBIBYTE)]);
    for (const { socket } of take(80)) socket.write(part);
    await hasMet('queued.max.request.bytes');
    await steady.isServed();

    // Frames and arrays that are too long, and arrays that are only just not.
    const [oversized, overfull, full] = [take(500), take(20), take(20)];
    for (const { socket } of oversized) socket.write(lengthPrefix(2 ** 31 - 1));
    const [tooMany, many] = [fetchRequest('bulk', range(300_000)), fetchRequest('absent', range(140_000))];
    for (const { socket } of overfull) socket.write(tooMany);
    for (const { socket } of full) socket.write(many);
    await Promise.all([...oversized, ...overfull].map(({ closed }) => closed));
    await eventually(() =>
      expect(full.every(({ socket, frames }) => socket.closed || frames.length === 2)).toBe(true),
    );
    expect(await refusals(broker, 'socket.request.max.bytes')).toBe(500);
    await hasMet('request.max.entries');
    await steady.isServed();

    // Bombs of each codec, and searches through a stored batch of 100 MiB. First one of each kind, which must
    // be answered before the rest come: those overfill the request budget, and the longest waiting is dropped.
    const firsts = take(bombs.length);
    bombs.forEach((bytes, index) => firsts[index].socket.write(bytes));
    const search = request(ListOffsetsApi, 5, {
      replicaId: -1,
      topics: [{ name: 'bombs', partitions: [{ partitionIndex: 0, timestamp: 1 }] }],
    });
    const [searcher] = take(1);
    searcher.socket.write(search);
    await eventually(
      () => expect([...firsts, searcher].every(({ frames }) => frames.length === 2)).toBe(true),
      PATIENCE_MS,
    );
    expect(firsts.map(({ frames }) => produceResult(frames[1]).errorCode)).toEqual(
      bombs.map(() => ErrorCode.MESSAGE_TOO_LARGE),
    );
    expect(decodeResponse(ListOffsetsApi, 5, searcher.frames[1]).body.topics[0].partitions).toMatchObject([
      { errorCode: ErrorCode.NONE, offset: 0, timestamp: 5 },
    ]);

    const droppedBefore = await refusals(broker, 'queued.max.request.bytes');
    const bombers = bombs.flatMap((bytes) => {
      const [some, twice] = [take(BOMBERS_OF_EACH_CODEC), Buffer.concat([bytes, bytes])];
      for (const { socket } of some) socket.write(twice);
      return some;
    });
    for (const { socket } of take(10)) socket.write(search);
    const verdicts = () => bombers.flatMap(({ frames }) => frames.slice(1).map(produceResult));
    await hasMet('queued.max.request.bytes', droppedBefore);
    await eventually(() => expect(verdicts().length).toBeGreaterThanOrEqual(10), PATIENCE_MS);
    await steady.isServed();
    expect(verdicts().filter(({ errorCode }) => errorCode !== ErrorCode.MESSAGE_TOO_LARGE)).toEqual([]);

    const { sentCount, slowestMs } = await steady.stop();
    expect(await epochsOf(broker)).toEqual(before);
    expect([...clients, ...slowSenders].filter(({ socket }) => socket.closed)).toHaveLength(0);
    for (const queue of ['request', 'response']) {
      expect(await metric(broker, `odradek_queued_bytes{queue="${queue}"}`)).toBeLessThanOrEqual(
        BUDGET_BYTES,
      );
    }
    const peakBytes = Number(/VmHWM:\s+(\d+) kB/.exec(procFile(broker.pid, 'status'))[1]) * 1024;
    console.log(
      `${sentCount} records, the slowest in ${Math.round(slowestMs)} ms; peak ${Math.round(peakBytes / MEBIBYTE)} MiB resident`,
    );
    expect(peakBytes).toBeLessThan(MAX_RESIDENT_BYTES);
    const warnings = readFileSync(broker.logFile, 'utf8')
      .split('\n')
      .filter((line) => line.includes('"limit":"socket.request.max.bytes"'));
    expect(warnings.length).toBeGreaterThan(0);
    expect(warnings.length).toBeLessThan(50);
    await cluster.close();
  },
);
