import { HANDLERS } from '@odradek/broker';
import * as protocol from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { connect } from '../../support/connect.ts';
import {
  addPartitions,
  batch,
  beginTransaction,
  commit,
  FIRST_PARTITION,
  newProducer,
  newTopics,
  offsetsOf,
  OPEN_APIS,
  produceTo,
  type Row,
  ROWS,
  succeed,
} from './requests.ts';
import { AUTHORIZER, errorsIn, grantOnly, open } from './support.ts';

const DENIALS = {
  Topic: 'TOPIC_AUTHORIZATION_FAILED',
  Group: 'GROUP_AUTHORIZATION_FAILED',
  TransactionalId: 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
  Cluster: 'CLUSTER_AUTHORIZATION_FAILED',
};
const { TOPIC_AUTHORIZATION_FAILED: DENIED, NONE } = protocol.ErrorCode;

let saslAddress, admin, alice, bob, anonymous;
const topicIds = {};

beforeAll(async () => {
  const cluster = await startTestCluster({
    brokers: 1,
    zookeeper: 'embedded',
    sasl: { users: { admin: 'admin', alice: 'alice', bob: 'bob' } },
    overrides: {
      ...AUTHORIZER,
      'super.users': 'User:admin',
      listeners: 'SASL_PLAINTEXT://127.0.0.1:0,PLAINTEXT://127.0.0.1:0',
    },
  });
  const [broker] = cluster.brokers;
  const state = await (await fetch(`http://${broker.httpAddress}/state/summary`)).json();
  const { host, port } = state.metadataCache.brokers[0].listeners.find(({ name }) => name === 'PLAINTEXT');
  saslAddress = broker.address;
  [admin, alice, bob] = await Promise.all(['admin', 'alice', 'bob'].map((user) => open(saslAddress, user)));
  anonymous = await open(`${host}:${port}`);

  const { topics } = await succeed(admin, protocol.CreateTopicsApi, newTopics('t', 'secret'));
  for (const { name, topicId } of topics) topicIds[name] = topicId;
  await succeed(admin, protocol.ProduceApi, produceTo('t', 'secret'));
  await succeed(admin, protocol.FindCoordinatorApi, { coordinatorKeys: ['g'] });
  await succeed(admin, protocol.FindCoordinatorApi, { keyType: 1, coordinatorKeys: ['x'] });
  await commit(admin, 'g', 't', 'secret');
  await newProducer(admin, 'x');
  await succeed(admin, protocol.ListGroupsApi, {});
  await succeed(admin, protocol.ListTransactionsApi, {});
});
afterAll(() => [admin, alice, bob, anonymous].forEach((connection) => connection?.close()));

const allow = (...permissions: string[]) => grantOnly(admin, 'alice', permissions);

describe('every API', () => {
  it('has a row', async () => {
    const { apiKeys } = await anonymous.send(protocol.ApiVersionsApi, {}, 2);
    const tried = [...OPEN_APIS, ...ROWS.map(({ api }) => api)].map(({ key }) => key);
    const advertised = apiKeys.map(({ apiKey }) => apiKey);
    const unadvertised = [protocol.DescribeDamageApi.key, protocol.AcceptLossApi.key];
    expect(new Set(advertised)).toEqual(new Set(tried.filter((key) => !unadvertised.includes(key))));
    expect(new Set(HANDLERS.map(({ api }) => api.key))).toEqual(new Set(tried));
  });

  async function expectDenied(
    client,
    { api, shows, since = api.minVersion, until = api.maxVersion }: Row,
    request,
    missing: string,
  ) {
    for (let version = since; version <= until; version++) {
      const response = await client.send(api, request, version);
      const expected = shows ? [] : [DENIALS[missing.split(' ')[1]]];
      expect(errorsIn(response), `version ${version} without ${missing}`).toEqual(expected);
      expect(shows?.(response) ?? false).toBe(false);
    }
  }

  it.each(ROWS.map((row) => [row.api.name, row.needs.join(', '), row]))(
    '%s needs %s',
    async (_name, _needs, row) => {
      const { api, needs, error, shows } = row;
      const request = typeof row.request === 'function' ? await row.request(admin) : row.request;

      const unauthenticated = await connect(saslAddress);
      await expect(unauthenticated.send(api, request)).rejects.toThrow(/closed/i);
      await expectDenied(anonymous, row, request, needs[0]);
      for (const missing of needs) {
        await allow(...needs.filter((permission) => permission !== missing));
        await expectDenied(alice, row, request, missing);
      }

      // What can be done only once still succeeds, so the denied requests had no effect.
      await allow(...needs);
      const response = await alice.send(api, request, row.until ?? api.maxVersion);
      expect(errorsIn(response)).toEqual(error ? [error] : []);
      expect(shows?.(response) ?? true).toBe(true);
      await expectDenied(bob, row, request, needs[0]);
    },
  );
});

describe('a topic that the client may not describe', () => {
  it.each(
    [
      [protocol.MetadataApi, (name) => ({ topics: [{ name }], allowAutoTopicCreation: true })],
      [protocol.ProduceApi, (name) => produceTo(name)],
      [protocol.FetchApi, (topic) => ({ topics: [{ topic, partitions: FIRST_PARTITION }] }), 12],
      [protocol.CreateTopicsApi, (name) => newTopics(name)],
      [protocol.DeleteTopicsApi, (name) => ({ topics: [{ name }] })],
      [protocol.DescribeConfigsApi, (resourceName) => ({ resources: [{ resourceType: 2, resourceName }] })],
      [protocol.OffsetCommitApi, (name) => ({ groupId: 'g', topics: offsetsOf(name) })],
      [protocol.OffsetFetchApi, (name) => ({ groupId: 'g', topics: [{ name, partitionIndexes: [0] }] }), 7],
    ].map(([api, ...rest]) => [api.name, api, ...rest]),
  )('looks like a missing one to %s', async (_name, api, requestFor, version = api.defaultVersion) => {
    await allow('Read Group g');
    const answerFor = async (name) =>
      JSON.stringify(await alice.send(api, requestFor(name), version)).replaceAll(name, '');
    expect(await answerFor('secret')).toBe(await answerFor('missing'));
    const { topics } = await admin.send(protocol.MetadataApi, { topics: null });
    expect(topics.map(({ name }) => name)).not.toContain('missing');
  });

  it('keeps its name from a client that has its id', async () => {
    await allow();
    const topics = [{ name: null, topicId: topicIds.secret }];
    const denial = [{ ...topics[0], errorCode: DENIED }];
    expect((await alice.send(protocol.MetadataApi, { topics })).topics).toMatchObject(denial);
    expect((await alice.send(protocol.DeleteTopicsApi, { topics })).responses).toMatchObject(denial);
  });

  it("is left out of a group's offsets and of a transaction's partitions", async () => {
    const producer = await beginTransaction(admin, 'mixed');
    await succeed(admin, protocol.AddPartitionsToTxnApi, addPartitions(producer, 'secret'));
    await allow('Describe Group g', 'Describe TransactionalId mixed', 'Describe Topic t');
    const { groups } = await alice.send(protocol.OffsetFetchApi, {
      groups: [{ groupId: 'g', topics: null }],
    });
    expect(groups[0].topics.map(({ name }) => name)).toEqual(['t']);
    const { transactionStates } = await alice.send(protocol.DescribeTransactionsApi, {
      transactionalIds: ['mixed'],
    });
    expect(transactionStates[0].topics.map(({ topic }) => topic)).toEqual(['t']);
  });
});

describe('a request that is partly allowed', () => {
  const endOffsets = async () => {
    const topics = ['t', 'secret'].map((name) => ({
      name,
      partitions: [{ partitionIndex: 0, timestamp: -1 }],
    }));
    const response = await admin.send(protocol.ListOffsetsApi, { replicaId: -1, topics });
    return response.topics.map(({ partitions }) => partitions[0].offset);
  };

  it('is produced in part, also with acks=0', async () => {
    await allow('Write Topic t');
    const [allowedEnd, secretEnd] = await endOffsets();
    const { responses } = await alice.send(protocol.ProduceApi, produceTo('secret', 't'));
    expect(responses.map((topic) => [topic.name, errorsIn(topic)])).toEqual([
      ['t', []],
      ['secret', [DENIALS.Topic]],
    ]);

    const hasty = await open(saslAddress, 'alice');
    await expect(hasty.send(protocol.ProduceApi, { ...produceTo('secret', 't'), acks: 0 })).rejects.toThrow(
      /closed/i,
    );
    await expect.poll(endOffsets).toEqual([allowedEnd + 2, secretEnd]);
  });

  it('adds no partition to a transaction', async () => {
    await allow('Write TransactionalId partly', 'Write Topic t');
    const request = addPartitions(await newProducer(admin, 'partly'), 't', 'secret');
    expect(errorsIn(await alice.send(protocol.AddPartitionsToTxnApi, request))).toEqual([
      'OPERATION_NOT_ATTEMPTED',
      DENIALS.Topic,
    ]);
  });

  it("cannot write into another's transaction by leaving out its id", async () => {
    await allow('Write Topic t');
    const records = batch({
      ...(await beginTransaction(admin, 'foreign')),
      baseSequence: 0,
      isTransactional: true,
    });
    const request = { ...produceTo(), topicData: [{ name: 't', partitionData: [{ index: 0, records }] }] };
    expect(errorsIn(await alice.send(protocol.ProduceApi, request))).toEqual([DENIALS.TransactionalId]);
  });

  it('creates a topic without telling its settings', async () => {
    await allow('Create Cluster', 'DescribeConfigs Topic told');
    const { topics } = await alice.send(protocol.CreateTopicsApi, newTopics('told', 'untold'));
    expect(topics).toMatchObject([
      { errorCode: NONE, topicConfigErrorCode: NONE, numPartitions: 1 },
      { errorCode: NONE, topicConfigErrorCode: DENIED, numPartitions: -1, configs: [] },
    ]);
  });
});

describe('Fetch', () => {
  const FIRST_VERSION_WITH_TOPIC_IDS = 13;
  const fetchAs = (client, request) => client.send(protocol.FetchApi, request, FIRST_VERSION_WITH_TOPIC_IDS);
  const fetchT = (rest = {}) => ({ topics: [{ topicId: topicIds.t, partitions: FIRST_PARTITION }], ...rest });

  async function openIdleSession() {
    await allow('Read Topic t');
    const { sessionId, responses } = await fetchAs(alice, fetchT({ sessionEpoch: 0 }));
    const partitions = [{ ...FIRST_PARTITION[0], fetchOffset: responses[0].partitions[0].highWatermark }];
    const topics = [{ topicId: topicIds.t, partitions }];
    expect(await fetchAs(alice, { sessionId, sessionEpoch: 1, topics })).toMatchObject({
      errorCode: NONE,
      responses: [],
    });
    return sessionId;
  }

  it('stops a session when its ACL is revoked, and resumes it when the ACL is back', async () => {
    const sessionId = await openIdleSession();
    await allow();
    expect(errorsIn(await fetchAs(alice, { sessionId, sessionEpoch: 2 }))).toEqual([DENIALS.Topic]);
    await succeed(admin, protocol.ProduceApi, produceTo('t'));
    await allow('Read Topic t');
    const { responses } = await fetchAs(alice, { sessionId, sessionEpoch: 3 });
    expect(responses[0].partitions[0].records.length).toBeGreaterThan(0);
  });

  it('gives a waiting fetch nothing that is written after the revocation', async () => {
    const sessionId = await openIdleSession();
    const waiting = fetchAs(alice, {
      sessionId,
      sessionEpoch: 2,
      minBytes: 1,
      maxWaitMs: 30_000,
    });
    await allow();
    await succeed(admin, protocol.ProduceApi, produceTo('t'));
    expect(errorsIn(await waiting)).toEqual([DENIALS.Topic]);
  });

  it('lets no other principal use or close a session', async () => {
    const sessionId = await openIdleSession();
    expect(errorsIn(await fetchAs(admin, { sessionId, sessionEpoch: 2 }))).toEqual([
      'FETCH_SESSION_ID_NOT_FOUND',
    ]);
    await fetchAs(bob, { sessionId, sessionEpoch: -1 });
    expect(errorsIn(await fetchAs(alice, { sessionId, sessionEpoch: 2 }))).toEqual([]);
  });

  it('needs ClusterAction with a replica id', async () => {
    await allow('Read Topic t');
    expect(errorsIn(await fetchAs(alice, fetchT({ replicaId: 2 })))).toEqual([DENIALS.Topic]);
    await allow('ClusterAction Cluster');
    expect(errorsIn(await fetchAs(alice, fetchT({ replicaId: 2 })))).toEqual([]);
  });
});

it('gives a producer id to whoever may write to some topic', async () => {
  await allow('Write Topic any');
  expect(errorsIn(await alice.send(protocol.InitProducerIdApi, { transactionalId: null }))).toEqual([]);
});

it("lists the client's own operations, with those that are implied", async () => {
  await allow('Write Topic t', 'Read Group g');
  const bitsOf = (...names) =>
    names.reduce((bits, name) => bits | (1 << protocol.ACL_OPERATION_CODES.indexOf(name)), 0);
  const flags = { includeTopicAuthorizedOperations: true, includeClusterAuthorizedOperations: true };
  expect(await alice.send(protocol.MetadataApi, { topics: null, ...flags }, 10)).toMatchObject({
    topics: [{ name: 't', topicAuthorizedOperations: bitsOf('Write', 'Describe') }],
    clusterAuthorizedOperations: 0,
  });
  const { groups } = await alice.send(protocol.DescribeGroupsApi, {
    groups: ['g'],
    includeAuthorizedOperations: true,
  });
  expect(groups[0].authorizedOperations).toBe(bitsOf('Read', 'Describe'));
});
