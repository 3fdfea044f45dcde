// Aimed faults and the request trace, as an application on kafkajs meets them. The tests share one cluster.
import { readFileSync } from 'node:fs';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Connection, Coordinator } from '@odradek/client';
import { type Cluster, connectCluster } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import {
  AlterShareGroupOffsetsApi,
  buildBatch,
  ErrorCode,
  FetchApi,
  ListGroupsApi,
  MetadataApi,
  OffsetFetchApi,
  ProduceApi,
  ShareFetchApi,
} from '@odradek/protocol';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { connectClient } from '../../support/groups.ts';

let cluster: Cluster;
const warnings = [];
beforeAll(async () => {
  process.on('warning', ({ message }) => warnings.push(message));
  const overrides = { 'transaction.state.log.num.partitions': 1, 'offsets.topic.num.partitions': 1 };
  cluster = await startTestCluster({ overrides });
});
afterEach(() => fetch(`${cluster.address}/clearFaults`, { method: 'POST' }));

const RETRY = { initialRetryTime: 20, maxRetryTime: 500, retries: 100 };
const kafka = (clientId: string) =>
  new Kafka({ clientId, brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING, retry: RETRY });
const valuesOf = async (topic: string) => (await cluster.records(topic)).map(({ value }) => value);

async function connected(client) {
  await client.connect();
  onTestFinished(() => client.disconnect());
  return client;
}

/** A topic that broker 1 leads, and a producer whose client id is its name. */
async function setUp(topic: string, options = {}, assignment = [[1, 2, 3]]) {
  await cluster.createTopic({ name: topic, assignment });
  const settings = { createPartitioner: Partitioners.DefaultPartitioner, retry: RETRY, ...options };
  const producer = await connected(kafka(topic).producer(settings));
  const send = (value: string, more = {}) =>
    producer.send({ topic, messages: [{ value, partition: 0 }], ...more });
  const produces = (filter = {}) => cluster.requests({ api: 'Produce', topic, ...filter });
  return { topic, producer, send, produces };
}

async function connectAs(clientId: string, broker = 1) {
  const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
  const connection = await Connection.open(platform, parseAddress(cluster.broker(broker).address), {
    clientId,
  });
  onTestFinished(() => connection.close());
  return connection;
}

function produceRequest(name: string, value: string, indexes = [0]) {
  const partitionData = indexes.map((index) => ({
    index,
    records: buildBatch([{ value: Buffer.from(value) }]),
  }));
  return { acks: -1, timeoutMs: 30_000, topicData: [{ name, partitionData }] };
}

describe('an aimed fault', () => {
  it('error: fails the request without carrying it out', async () => {
    const { topic, send, produces } = await setUp('error');
    const fault = await cluster.inject({
      api: 'Produce',
      topic,
      action: 'error',
      error: 'NOT_ENOUGH_REPLICAS',
      skip: 1,
      count: 2,
    });
    expect(await cluster.faults()).toMatchObject([{ id: fault.id, topic, action: 'error', hits: 0 }]);
    await send('a');
    await send('b');
    expect(await fault.fired({ hits: 2 })).toMatchObject({ hits: 2, lastBroker: 1 });
    expect(await valuesOf(topic)).toEqual(['a', 'b']);
    const failed = ['NOT_ENOUGH_REPLICAS', { id: fault.id, action: 'error' }, undefined];
    expect(
      (await produces()).map(({ error, fault, partitions }) => [error, fault, partitions[0].offset]),
    ).toEqual([[undefined, undefined, 0], failed, failed, [undefined, undefined, 1]]);
    expect(await cluster.faults()).toEqual([]);
  });

  it('errorAfter: has a producer that is not idempotent store its record twice', async () => {
    const { topic, send, produces } = await setUp('error-after');
    await cluster.inject({ api: 'Produce', topic, action: 'errorAfter', error: 'REQUEST_TIMED_OUT' });
    await send('a');
    expect(await valuesOf(topic)).toEqual(['a', 'a']);
    expect(await produces({ error: true })).toMatchObject([
      { outcome: 'answered', error: 'REQUEST_TIMED_OUT', partitions: [{ offset: 0, endOffset: 1 }] },
    ]);
  });

  it('dropResponse: has an idempotent producer send the same batch again, which is stored once', async () => {
    const { topic, send, produces } = await setUp('drop', { idempotent: true });
    const fault = await cluster.inject({ api: 'Produce', topic, action: 'dropResponse' });
    await send('a');
    expect([await fault.hits(), await valuesOf(topic)]).toEqual([1, ['a']]);
    const [lost, retry] = await produces();
    const batch = {
      topic,
      partition: 0,
      offset: 0,
      sequence: 0,
      recordCount: 1,
      producerId: expect.any(Number),
    };
    expect(lost).toMatchObject({ outcome: 'disconnected', clientId: topic, acks: -1, partitions: [batch] });
    expect(retry).toMatchObject({ outcome: 'answered', partitions: lost.partitions });
    expect(retry.connection).not.toBe(lost.connection);
  });

  it('disconnect: carries out neither the request nor those behind it', async () => {
    const { topic, send, produces } = await setUp('disconnect');
    await cluster.inject({ api: 'Produce', topic, action: 'disconnect' });
    await send('a');
    expect((await produces()).map(({ outcome }) => outcome)).toEqual(['disconnected', 'answered']);

    await cluster.inject({ api: 'Produce', topic, action: 'disconnect', skip: 1 });
    const connection = await connectAs('raw');
    const sends = ['b', 'c', 'd'].map((value) => connection.send(ProduceApi, produceRequest(topic, value)));
    expect((await Promise.allSettled(sends)).map(({ status }) => status)).toEqual([
      'fulfilled',
      'rejected',
      'rejected',
    ]);
    expect(await valuesOf(topic)).toEqual(['a', 'b']);
  });

  it('delay: makes the request wait, until it is cleared at the latest', async () => {
    const { topic, send, produces } = await setUp('delay');
    await cluster.inject({ api: 'Produce', topic, action: 'delay', delayMs: 100 });
    await send('a');
    expect((await produces())[0].durationMs).toBeGreaterThan(95);

    const endless = await cluster.inject({ api: 'Produce', topic, action: 'delay', delayMs: 3_600_000 });
    const sent = send('b');
    await endless.fired();
    await endless.clear();
    await sent;
    expect(await valuesOf(topic)).toEqual(['a', 'b']);
  });

  it.each([
    ['before', []],
    ['after', ['a']],
  ])('hold: keeps a request %s it is carried out', async (when, storedMeanwhile) => {
    const { topic, send, produces } = await setUp(`hold-${when}`);
    const fault = await cluster.inject({ api: 'Produce', topic, action: 'hold', when });
    const sent = send('a');
    await fault.fired();
    const meanwhile = await produces();
    expect([meanwhile, await valuesOf(topic)]).toEqual([[], storedMeanwhile]);
    expect(meanwhile.pending).toMatchObject([{ outcome: 'unanswered', fault: { id: fault.id } }]);
    await fault.release();
    await sent;
    const since = await produces({ cursor: meanwhile.cursor });
    expect([since, since.pending]).toMatchObject([[{ outcome: 'answered' }], []]);
    expect(await valuesOf(topic)).toEqual(['a']);
  });

  it('hold: keeps the order of the requests behind', async () => {
    const { topic } = await setUp('hold-order');
    const fault = await cluster.inject({ api: 'Produce', topic, action: 'hold' });
    const connection = await connectAs('raw');
    const sends = ['a', 'b'].map((value) => connection.send(ProduceApi, produceRequest(topic, value)));
    await fault.fired();
    await fault.release();
    await Promise.all(sends);
    expect(await valuesOf(topic)).toEqual(['a', 'b']);
  });

  it('throttle: tells the client to wait, and starts none of its requests meanwhile', async () => {
    const { topic, send, produces } = await setUp('throttle');
    await cluster.inject({ api: 'Produce', topic, action: 'throttle', throttleMs: 100, count: 2 });
    await send('a');
    const connection = await connectAs('raw');
    expect((await connection.send(ProduceApi, produceRequest(topic, 'b'))).throttleTimeMs).toBe(100);
    await connection.send(ProduceApi, produceRequest(topic, 'c'));
    const [first, second, third] = await produces();
    expect(first.fault.action).toBe('throttle');
    expect(third.timeMs - second.timeMs).toBeGreaterThan(95);
  });

  it.each([
    ['error', ['a']],
    ['errorAfter', ['a', 'a']],
  ])('%s spares the other partitions of the request', async (action, stored) => {
    const { topic } = await setUp(`parts-${action}`, {}, [[1], [1]]);
    await cluster.inject({ topic, partition: 1, action, error: 'KAFKA_STORAGE_ERROR' });
    const { responses } = await (await connectAs('raw')).send(ProduceApi, produceRequest(topic, 'a', [1, 0]));
    expect(responses).toMatchObject([
      {
        partitionResponses: [
          { index: 0, errorCode: 0 },
          { index: 1, errorCode: ErrorCode.KAFKA_STORAGE_ERROR },
        ],
      },
    ]);
    expect(await valuesOf(topic)).toEqual(stored);
  });

  it('finds a partition that a fetch session reads by id, without naming it', async () => {
    const { topic, send } = await setUp('session', {}, [[1]]);
    const connection = await connectAs('raw');
    const [{ topicId }] = (await connection.send(MetadataApi, { topics: [{ name: topic }] })).topics;
    const topics = [{ topicId, partitions: [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 1000 }] }];
    const { sessionId } = await connection.send(FetchApi, { sessionEpoch: 0, topics }, 13);
    await cluster.inject({ api: 'Fetch', topic, action: 'error', error: 'NOT_LEADER_OR_FOLLOWER' });
    await send('a');
    expect(await connection.send(FetchApi, { sessionId, sessionEpoch: 1 }, 13)).toMatchObject({
      errorCode: ErrorCode.NONE,
      responses: [
        { topicId, partitions: [{ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, records: Buffer.alloc(0) }] },
      ],
    });
    await connection.send(FetchApi, { sessionId, sessionEpoch: 2 }, 13);
    const [, failed, served] = await cluster.requests({ api: 'Fetch', topic });
    expect(failed.partitions).toEqual([{ topic, partition: 0, error: 'NOT_LEADER_OR_FOLLOWER' }]);
    expect(served.partitions).toEqual([{ topic, partition: 0, offset: 0, endOffset: 1 }]);
  });

  it.each([7, 8])('leaves no partition of OffsetFetch %i without an answer', async (version) => {
    const group = `reader-${version}`;
    const connection = await connectAs('raw', (await cluster.coordinator(group)).id);
    await cluster.inject({ group, topic: 'orders', action: 'error', error: 'COORDINATOR_LOAD_IN_PROGRESS' });
    const topics = ['orders', 'others'].map((name) => ({ name, partitionIndexes: [0] }));
    const answer = await connection.send(
      OffsetFetchApi,
      { groupId: group, topics, groups: [{ groupId: group, topics }] },
      version,
    );
    expect((answer.groups[0] ?? answer).errorCode).toBe(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  });

  it('that strikes after waits for a request that works', async () => {
    const { topic } = await setUp('misdirected');
    const fault = await cluster.inject({ api: 'Produce', topic, action: 'dropResponse' });
    await (await connectAs('raw', 2)).send(ProduceApi, produceRequest(topic, 'a'));
    await expect(fault.fired({ timeoutMs: 0 })).rejects.toThrow('0 requests have matched');
  });

  it("is counted across the brokers, and spares other clients and Odradek's own", async () => {
    const remote = await connectCluster(cluster.address);
    const fault = await remote.inject({
      prefix: 'odradek-',
      action: 'error',
      api: 'ListGroups',
      error: 15,
      count: 2,
    });
    const ask = async (clientId, broker) =>
      (await (await connectAs(clientId, broker)).send(ListGroupsApi, {})).errorCode;
    expect([await ask('other', 1), await ask('odradek-cli', 1)]).toEqual([0, 0]);
    expect((await Promise.all([1, 2, 3].map((id) => ask('odradek-test', id)))).sort()).toEqual([0, 15, 15]);
    expect(await remote.requests({ fault })).toHaveLength(2);
    expect(await remote.requests({ api: 'ListGroups' })).toHaveLength(4);
    expect(await remote.requests({ api: 'ListGroups', ownClients: true })).toHaveLength(5);
  });

  it.each([
    [{ action: 'error' }, 'needs error'],
    [{ action: 'hold', delayMs: 5 }, 'delayMs goes with delay'],
    [{ action: 'kill', api: 'Produce', group: 'billing' }, 'Produce names no group'],
    [{ action: 'kill', api: 'Prodúce' }, /one of .*Produce/],
    [{ action: 'kill', probability: 50 }, 'from 0 to 1'],
    [{ action: 'kill', broker: 9 }, 'There is no broker 9'],
  ])('is refused if it could not work: %j', async (options, message) => {
    await expect(cluster.inject(options)).rejects.toThrow(message);
  });
});

describe('the trace', () => {
  it('follows a record from its fetch to a transaction that commits its offset', async () => {
    const { topic, send } = await setUp('input');
    await send('a');
    await send('b');
    const group = 'billing';
    const lookup = await cluster.inject({ api: 'FindCoordinator', group, action: 'delay', delayMs: 1 });
    await cluster.inject({
      api: 'OffsetCommit',
      group,
      topic,
      action: 'errorAfter',
      error: 'REQUEST_TIMED_OUT',
    });
    const consumer = await connected(
      kafka('consumer').consumer({ groupId: group, maxWaitTimeInMs: 50, retry: RETRY }),
    );
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({ eachMessage: async () => undefined });
    const [commit] = await cluster.requests({ api: 'OffsetCommit', group, atLeast: 1 });
    expect(commit).toMatchObject({
      groups: [group],
      memberId: expect.stringMatching(/^consumer-/),
      generation: 1,
      partitions: [{ topic, offset: 2, error: 'REQUEST_TIMED_OUT' }],
    });
    const [fetched] = await cluster.requests({ api: 'Fetch', topic });
    expect(fetched.partitions).toEqual([{ topic, partition: 0, offset: 0, endOffset: 2 }]);
    expect([fetched.timeMs < commit.timeMs, await lookup.hits()]).toEqual([true, 1]);

    const { producer } = await setUp('output', { transactionalId: 'copier' });
    const transaction = await producer.transaction();
    await transaction.sendOffsets({
      consumerGroupId: 'audit',
      topics: [{ topic, partitions: [{ partition: 0, offset: '2' }] }],
    });
    await transaction.commit();
    const lastOf = (api) => cluster.requests({ api, transactionalId: 'copier', last: 1 });
    expect([...(await lastOf('TxnOffsetCommit')), ...(await lastOf('EndTxn'))]).toMatchObject([
      { api: 'TxnOffsetCommit', groups: ['audit'], partitions: [{ topic, offset: 2 }] },
      { api: 'EndTxn', committed: true, producerId: expect.any(Number), outcome: 'answered' },
    ]);
  });

  it('has no config value, and records only on request', async () => {
    const { topic, producer, send, produces } = await setUp('contents');
    const admin = await connected(kafka(topic).admin());
    const configEntries = [{ name: 'retention.ms', value: '86400123456' }];
    await admin.alterConfigs({ resources: [{ type: 2, name: topic, configEntries }] });
    await send('secret');
    const all = await cluster.requests({ topic });
    expect(all.map(({ api }) => api)).toEqual(expect.arrayContaining(['AlterConfigs', 'Produce']));
    expect(JSON.stringify(all)).not.toMatch(/secret|86400123456/);

    await cluster.configureTrace({ records: true });
    onTestFinished(() => cluster.configureTrace({ enabled: true, records: false }));
    const messages = [{ key: 'k', value: Buffer.from([0xff]), headers: { id: '7' } }];
    await producer.send({ topic, messages, compression: 1 });
    await cluster.configureTrace({ enabled: false });
    await send('unseen');
    expect((await produces()).map(({ partitions }) => partitions[0].records)).toEqual([
      undefined,
      [{ key: 'k', value: { base64: '/w==' }, headers: [{ key: 'id', value: '7' }] }],
    ]);
  });

  it('shows what a share group acquires, and the faults that are aimed at its topic or at it', async () => {
    const { topic, send } = await setUp('queued');
    for (const value of ['a', 'b', 'c']) await send(value);
    const admin = connectClient(cluster);
    onTestFinished(() => admin.close());
    const altering = { groupId: 'workers', topics: [{ topicName: topic, partitions: [{ startOffset: 1 }] }] };
    const { responses } = await new Coordinator(admin, 'Group', 'workers').ask(
      AlterShareGroupOffsetsApi,
      altering,
      (reply) => reply,
    );
    const connection = await connectAs('worker');
    const fetch = (shareSessionEpoch: number, acknowledgementBatches = []) =>
      connection.send(ShareFetchApi, {
        groupId: 'workers',
        memberId: 'm',
        shareSessionEpoch,
        maxWaitMs: shareSessionEpoch === 0 ? 20_000 : 0,
        maxRecords: 10,
        topics: [{ topicId: responses[0].topicId, partitions: [{ acknowledgementBatches }] }],
      });
    for (const aim of [{ topic }, { group: 'workers' }]) {
      await cluster.inject({
        api: 'ShareFetch',
        ...aim,
        action: 'error',
        error: 'SHARE_SESSION_LIMIT_REACHED',
        count: 1,
      });
      expect((await fetch(0)).errorCode).toBe(ErrorCode.SHARE_SESSION_LIMIT_REACHED);
    }
    await fetch(0);
    await fetch(1, [{ firstOffset: 9, lastOffset: 9, acknowledgeTypes: [1] }]);
    expect((await cluster.requests({ api: 'ShareFetch', topic, group: 'workers' })).slice(2)).toMatchObject([
      { memberId: 'm', partitions: [{ topic, partition: 0, offset: 1, endOffset: 3 }] },
      { partitions: [{ error: 'INVALID_REQUEST' }] },
    ]);
    const metrics = await (await globalThis.fetch(`http://${cluster.broker(1).httpAddress}/metrics`)).text();
    expect(metrics).toMatch(/^odradek_share_acquired_records\S* 2$/m);
  });

  it('shows each refused request, and the log the first of its kind', async () => {
    for (const api of [{ key: 80 }, { key: 80 }, { minVersion: 0, maxVersion: 99 }]) {
      const request = { isFlexible: () => false, write: () => undefined };
      const sent = (await connectAs('newer', 3)).send(
        { ...ListGroupsApi, request, ...api },
        {},
        api.maxVersion ?? 0,
      );
      await expect(sent).rejects.toThrow();
    }
    const refused = await cluster.requests({ clientId: 'newer', error: 'UNSUPPORTED_VERSION' });
    expect(refused.map(({ api, version, outcome }) => `${api} ${version} ${outcome}`)).toEqual([
      'AddRaftVoter 0 refused',
      'AddRaftVoter 0 refused',
      'ListGroups 99 refused',
    ]);
    await eventually(() =>
      expect(readFileSync(cluster.broker(3).logFile, 'utf8').match(/\w+ is not served/g)).toEqual([
        'AddRaftVoter is not served',
        'ListGroups is not served',
      ]),
    );
  });
});

describe("a broker's death", () => {
  it('kill: comes between the append and the answer, and hands over its entry', async () => {
    const { topic, send, produces } = await setUp('kill', { idempotent: true }, [[3, 2, 1]]);
    const fault = await cluster.inject({ api: 'Produce', topic, action: 'kill' });
    const sent = send('a');
    expect([(await fault.fired()).lastBroker, cluster.broker(3).state]).toEqual([3, 'stopped']);
    await sent;
    expect(await valuesOf(topic)).toEqual(['a']);
    const trace = await produces();
    expect(trace[0]).toMatchObject({
      broker: 3,
      outcome: 'unanswered',
      fault: { id: fault.id },
      partitions: [{ offset: 0 }],
    });
    expect(trace.at(-1)).toMatchObject({ outcome: 'answered', partitions: [{ offset: 0, sequence: 0 }] });
    expect([trace.gaps, trace.dropped, warnings.filter((text) => text.includes('ended'))]).toEqual([
      [],
      0,
      [],
    ]);
    await cluster.broker(3).start();
  });

  it('from outside loses no answered request, and says what it may have lost', async () => {
    const { topic } = await setUp('outside', {}, [[3]]);
    const { cursor } = await cluster.requests({ last: 0 });
    const connection = await connectAs('raw', 3);
    for (const value of ['a', 'b', 'c']) await connection.send(ProduceApi, produceRequest(topic, value));
    process.kill(cluster.broker(3).pid, 'SIGKILL');
    await eventually(() => expect(cluster.broker(3).state).toBe('stopped'));
    const trace = await cluster.requests({ api: 'Produce', cursor });
    expect(trace.map(({ partitions }) => partitions[0].offset)).toEqual([0, 1, 2]);
    expect(trace.gaps).toMatchObject([{ broker: 3, mayLack: 'unanswered' }]);
  });

  it('by kill() loses nothing that was answered before, however busy the broker', async () => {
    const connection = await connectAs('busy', 2);
    const ask = () => connection.send(MetadataApi, { topics: [] });
    await Promise.all(Array.from({ length: 3000 }, ask));
    await cluster.broker(2).kill();
    expect(await cluster.requests({ api: 'Metadata', clientId: 'busy' })).toHaveLength(3000);
  });

  it('reset() ends the faults and forgets the trace', async () => {
    const fault = await cluster.inject({ api: 'ListGroups', action: 'hold' });
    const held = (await connectAs('raw')).send(ListGroupsApi, {});
    await fault.fired();
    await cluster.reset();
    await held;
    const trace = await cluster.requests();
    expect([await cluster.faults(), trace, trace.gaps, trace.dropped]).toEqual([[], [], [], 0]);
  });
});
