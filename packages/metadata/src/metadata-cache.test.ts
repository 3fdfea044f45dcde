import { describe, expect, it } from 'vitest';
import { effectiveMinIsr, isLogLost, MetadataCache, topicNameProblem } from './index.ts';

const broker = (id, listeners = ['INSIDE']) => ({
  id,
  rack: `rack-${id}`,
  defaultMinInsyncReplicas: 2,
  listeners: listeners.map((name) => ({ name, host: `${name}-${id}`, port: 9092 })),
});
const state = (partition, changes = {}) => ({
  partition,
  replicas: [1, 2, 3],
  addingReplicas: [],
  leader: 1,
  isr: [1, 2, 3],
  eligibleLeaders: [],
  lastKnownMembers: [],
  offlineReplicas: [],
  originVersion: 5,
  ...changes,
});
const cluster = {
  controllerId: 1,
  controllerEpoch: 1,
  brokers: [broker(1, ['INSIDE', 'OUTSIDE']), broker(2)],
  brokerConfigs: {},
  acls: [],
  entities: [],
};
const orders = { name: 'orders', id: 'first', config: {}, partitions: [state(0), state(1)] };
const snapshot = (version, topics, changes = {}) => ({
  kind: 'snapshot',
  ...cluster,
  version,
  topics,
  ...changes,
});
const delta = (baseVersion, changes) => ({
  kind: 'delta',
  ...cluster,
  baseVersion,
  version: baseVersion + 1,
  deletedTopicIds: [],
  topics: [],
  ...changes,
});

function cacheAt(...parts) {
  const cache = new MetadataCache();
  cache.apply(snapshot(...parts));
  return cache;
}

describe('MetadataCache', () => {
  it('takes a delta only on the version that it follows', () => {
    expect(new MetadataCache().canApply(delta(-1))).toBe(false);
    const cache = cacheAt(7, [orders]);
    expect([6, 7, 8].map((base) => cache.canApply(delta(base)))).toEqual([false, true, false]);
    expect(() => cache.apply(delta(6))).toThrow(/does not follow/);
  });

  it('reports only what a delta changed, and leaves earlier snapshots alone', () => {
    const cache = cacheAt(7, [orders]);
    const before = cache.snapshot();
    const moved = state(1, { leader: 2 });
    const changes = cache.apply(
      delta(7, { topics: [{ name: 'orders', id: 'first', partitions: [moved, state(2)] }] }),
    );
    expect(changes.partitions.map((change) => change.state.partition)).toEqual([1, 2]);
    expect(changes).toMatchObject({ brokersChanged: false, reconfiguredTopics: [], deletedTopics: [] });
    expect(cache.topic('orders').partitions).toEqual([state(0), moved, state(2)]);
    expect(before).toEqual(snapshot(7, [orders]));
  });

  it.each([
    ['a delta', delta(7, { deletedTopicIds: ['first'], topics: [{ ...orders, id: 'second' }] })],
    ['a snapshot', snapshot(9, [{ ...orders, id: 'second' }])],
  ])('sees a recreated name in %s as a deletion and a new topic', (_kind, update) => {
    const cache = cacheAt(7, [orders]);
    expect(cache.apply(update).deletedTopics.map(({ id }) => id)).toEqual(['first']);
    expect(cache.topic('orders').id).toBe('second');
    expect(cache.topicById('first')).toBeUndefined();
  });

  it('indexes nodes by listener, and forgets dead brokers', () => {
    const cache = cacheAt(7, []);
    expect([...cache.nodes('OUTSIDE').values()]).toEqual([
      { id: 1, host: 'OUTSIDE-1', port: 9092, rack: 'rack-1' },
    ]);
    cache.apply(delta(7, { brokers: [broker(2)] }));
    expect([...cache.nodes('INSIDE').keys()]).toEqual([2]);
    expect(cache.nodes('OUTSIDE').size).toBe(0);
  });

  it('counts replicas on dead brokers and in failed directories as offline', () => {
    expect(cacheAt(7, []).offlineReplicas(state(0, { offlineReplicas: [2] }))).toEqual([2, 3]);
  });
});

describe('effectiveMinIsr', () => {
  const minIsr = (value) => ({ 'min.insync.replicas': value });
  it.each([
    ["the leader's static setting", {}, {}, 2],
    ['the cluster default over that', {}, { '<default>': minIsr('3') }, 3],
    ["the leader's dynamic setting over that", {}, { '<default>': minIsr('3'), 1: minIsr('1') }, 1],
    ["the topic's over all", minIsr('3'), { 1: minIsr('1') }, 3],
    ['no more than there are replicas', minIsr('9'), {}, 3],
    ['no notice of rubbish', minIsr('many'), {}, 2],
  ])('takes %s', (_name, config, brokerConfigs, expected) => {
    expect(effectiveMinIsr(cacheAt(7, [], { brokerConfigs }), { ...orders, config }, state(0))).toBe(
      expected,
    );
  });
});

describe('isLogLost', () => {
  it.each([
    ['a partition that is new to the broker', state(0), 4, false],
    ['an ISR member that had known the partition', state(0), 5, true],
    ['an eligible leader', state(0, { isr: [], eligibleLeaders: [1] }), 5, true],
    ['a last known member', state(0, { isr: [], lastKnownMembers: [1] }), 5, true],
    ['a replica that nobody counts on', state(0, { isr: [2] }), 5, false],
  ])('for %s', (_name, partitionState, knownVersion, expected) => {
    expect(isLogLost(partitionState, 1, knownVersion)).toBe(expected);
  });
});

it('allows the topic names that Kafka allows', () => {
  expect(['a', 'A.b_c-9', '...', 'x'.repeat(249)].map(topicNameProblem)).toEqual(Array(4).fill(undefined));
  for (const name of ['', '.', '..', 'a/b', 'a b', 'é', 'a\n', 'x'.repeat(250)])
    expect(topicNameProblem(name)).toBeDefined();
});
