import {
  AlterClientQuotasApi,
  ApiVersionsApi,
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  DescribeClientQuotasApi,
  FetchApi,
  ProduceApi,
} from '@odradek/protocol';
import { batchOf, produceRequest, type Script, type Session } from '../session.ts';

type Names = Record<string, string | null>;

const entityOf = (names: Names) =>
  Object.entries(names).map(([entityType, entityName]) => ({ entityType, entityName }));
const entry = (names: Names, values: Record<string, number | null>) => ({
  entity: entityOf(names),
  ops: Object.entries(values).map(([key, value]) => ({ key, value: value ?? 0, remove: value === null })),
});
/** Neither entries nor their parts have an order. */
const view = ({ entries, ...rest }) => ({
  ...rest,
  entries:
    entries &&
    Object.fromEntries(
      entries.map(({ entity, ...fields }) => [
        entity
          .map(({ entityType, entityName }) => `${entityType}=${entityName}`)
          .sort()
          .join(),
        fields,
      ]),
    ),
});

/** Alters one entity, and waits until broker 1 shows it. */
async function setQuotas(session: Session, names: Names, values: Record<string, number | null>) {
  await session.send(AlterClientQuotasApi, { entries: [entry(names, values)] });
  const components = entityOf(names).map(({ entityType, entityName: match }) => ({
    entityType,
    match,
    matchType: match === null ? 1 : 0,
  }));
  await session.until(DescribeClientQuotasApi, { components, strict: true }, ({ entries }) =>
    Object.entries(values).every(
      ([key, value]) => (entries[0]?.values.find((each) => each.key === key)?.value ?? null) === value,
    ),
  );
}

export const clientQuotas: Script = async (session) => {
  const alter = (label: string, ...entries) =>
    session.ask(label, AlterClientQuotasApi, { entries }, { view });
  const rate = { producer_byte_rate: 1000 };
  const bad = { user: 'refused' };
  await alter('no entries');
  await alter('no entity', entry({}, rate));
  await alter('unknown type', entry({ group: 'a' }, rate));
  await alter('empty name', entry({ user: '' }, rate));
  await alter('empty client id', entry({ 'client-id': '' }, rate));
  await alter('address and user', entry({ ip: '192.0.2.1', ...bad }, { connection_creation_rate: 5 }));
  await alter('malformed address', entry({ ip: '[::zz]' }, { connection_creation_rate: 5 }));
  await alter('bytes of an address', entry({ ip: '192.0.2.1' }, rate));
  await alter('too many connections', entry({ ip: '192.0.2.1' }, { connection_creation_rate: 2 ** 32 }));
  await alter('connections of a user', entry(bad, { connection_creation_rate: 5 }));
  await alter('a credential', entry(bad, { 'SCRAM-SHA-256': 5 }));
  await alter('one of two keys unknown', entry(bad, { ...rate, speed: 5 }));
  await alter('removal of an unknown key', entry(bad, { speed: null }));
  await alter('removal of what is not set', entry(bad, { producer_byte_rate: null }));
  await alter('no change', entry(bad, {}));
  for (const value of [0, -1, 1.5, 1e30])
    await alter(`rate ${value}`, entry(bad, { producer_byte_rate: value }));
  await alter('a key twice', { entity: entityOf(bad), ops: [0, 1].flatMap(() => entry(bad, rate).ops) });
  await alter('an entity twice', entry(bad, {}), entry(bad, {}));
  await alter('one of two entities refused', entry(bad, { speed: 1 }), entry({ user: 'other' }, {}));
  await session.askInEachVersion(
    'validated only',
    AlterClientQuotasApi,
    { entries: [entry(bad, rate)], validateOnly: true },
    { view },
  );

  const stored: [Names, Record<string, number>][] = [
    [{ user: 'q-ann' }, { ...rate, request_percentage: 12.5 }],
    [{ user: 'q-ann', 'client-id': 'a/b <default>' }, { consumer_byte_rate: 2 ** 40 }],
    [{ user: 'q-ann', 'client-id': null }, { controller_mutation_rate: 0.5 }],
    [{ user: null, 'client-id': 'a/b <default>' }, rate],
    [{ 'client-id': 'a/b <default>' }, rate],
    [{ ip: '192.0.2.1' }, { connection_creation_rate: 5 }],
  ];
  for (const [names, values] of stored) await setQuotas(session, names, values);
  const filters = {
    all: [],
    'one user': [['user', 0, 'q-ann']],
    'the default user': [['user', 1, null]],
    'any user': [['user', 2, null]],
    'any client id of a user': [
      ['client-id', 2, null],
      ['user', 0, 'q-ann'],
    ],
    'a client id': [['client-id', 0, 'a/b <default>']],
    'any address': [['ip', 2, null]],
    'the refused user': [['user', 0, 'refused']],
    'empty type': [['', 2, null]],
    'unknown type': [['group', 2, null]],
    'a type twice': [
      ['user', 2, null],
      ['user', 1, null],
    ],
    'exact with no name': [['user', 0, null]],
    'default with a name': [['user', 1, 'a']],
    'any with a name': [['user', 2, 'a']],
    'unknown match': [['user', 3, null]],
    'address and user': [
      ['ip', 2, null],
      ['user', 2, null],
    ],
  };
  for (const [label, filter] of Object.entries(filters)) {
    const components = filter.map(([entityType, matchType, match]) => ({ entityType, matchType, match }));
    await session.askInEachVersion(label, DescribeClientQuotasApi, { components }, { view });
    await session.ask(`${label}, strict`, DescribeClientQuotasApi, { components, strict: true }, { view });
  }
  for (const [names, values] of stored)
    await setQuotas(session, names, Object.fromEntries(Object.keys(values).map((key) => [key, null])));
};

/** Each case has a client id of its own, so that no other script meets its quota. */
export const throttling: Script = async (session) => {
  const withQuota = async (key: string, value: number, steps: (clientId: string) => Promise<unknown>) => {
    const names = { 'client-id': `${session.prefix}${key}` };
    await session.send(AlterClientQuotasApi, { entries: [entry(names, { [key]: value })] });
    const components = [{ entityType: 'client-id', match: names['client-id'] }];
    await session.until(DescribeClientQuotasApi, { components }, ({ entries }) => entries.length > 0);
    await session.settle();
    await steps(names['client-id']);
    await session.send(AlterClientQuotasApi, { entries: [entry(names, { [key]: null })] });
  };
  const throttled = ({ throttleTimeMs, ...rest }) => ({ ...rest, isThrottled: throttleTimeMs > 0 });
  await session.createTopic('metered');
  await session.produce('metered', batchOf(['a'.repeat(6000)]));

  await withQuota('producer_byte_rate', 1000, async (clientId) => {
    const produce = (label: string, bytes: number, view) =>
      session.ask(label, ProduceApi, produceRequest('metered', batchOf(['a'.repeat(bytes)])), {
        clientId,
        view,
      });
    await produce('within the quota', 6000, throttled);
    // The delay is the excess over ten seconds' worth, less the part of a window that has passed.
    await produce('far over the quota', 500_000, (response) => ({
      ...throttled(response),
      minutes: Math.round(response.throttleTimeMs / 60_000),
    }));
  });

  await withQuota('consumer_byte_rate', 1000, async (clientId) => {
    const partitions = [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 1 }];
    const request = {
      replicaId: -1,
      maxBytes: 1,
      sessionEpoch: -1,
      topics: [{ topic: 'metered', partitions }],
    };
    const view = ({ throttleTimeMs, responses }) => ({
      isThrottled: throttleTimeMs > 0,
      hasRecords: responses[0]?.partitions[0].records.length > 0,
    });
    await session.ask('within the quota', FetchApi, request, { clientId, view });
    const over = await session.until(FetchApi, request, (each) => view(each).isThrottled, { clientId });
    session.record('over the quota', FetchApi, view(over));
  });

  await withQuota('request_percentage', 1e-9, async (clientId) => {
    const options = { clientId, version: 2 };
    const { throttleTimeMs } = await session.until(
      ApiVersionsApi,
      {},
      (each) => each.throttleTimeMs > 0,
      options,
    );
    session.record('over the quota', ApiVersionsApi, { throttleTimeMs });
  });

  await withQuota('controller_mutation_rate', 0.001, async (clientId) => {
    const outcome = (list: string) => (response) => ({
      isThrottled: response.throttleTimeMs > 0,
      results: response[list].map(({ name, errorCode }) => ({ name, errorCode })),
    });
    const options = (list: string, version?: number) => ({ clientId, version, view: outcome(list) });
    const topic = (name: string) => ({
      topics: [{ name, numPartitions: 1, replicationFactor: 1 }],
      timeoutMs: 30_000,
    });
    const grow = { topics: [{ name: 'metered', count: 2, assignments: null }], timeoutMs: 30_000 };
    await session.ask('a topic that exists is free', CreateTopicsApi, topic('metered'), options('topics'));
    await session.ask('the first burst', CreateTopicsApi, topic('burst'), options('topics'));
    await session.ask('over the quota', CreateTopicsApi, topic('late'), options('topics'));
    await session.ask('over the quota, v5', CreateTopicsApi, topic('older'), options('topics', 5));
    await session.ask('over the quota', CreatePartitionsApi, grow, options('results'));
    const doomed = { topicNames: ['metered'], timeoutMs: 30_000 };
    await session.ask('over the quota', DeleteTopicsApi, doomed, options('responses', 5));
  });
};
