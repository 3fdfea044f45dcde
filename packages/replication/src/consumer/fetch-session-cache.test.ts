import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import { valuesOf } from '../test-support/test-broker.ts';
import { TestCluster } from '../test-support/test-cluster.ts';
import { FetchSessionCache } from './fetch-session-cache.ts';

const codeOf = (code) => expect.objectContaining({ code });
const summary = ({ partitions }) =>
  partitions.map(({ partition, errorCode, records }) => [partition, errorCode || valuesOf(records).join('')]);

/** `offsets` gives the fetch offset of each partition named. */
async function start({ partitions = 3, ...limits } = {}) {
  const cluster = await TestCluster.start({ brokers: 1, partitions });
  const broker = cluster.broker(1);
  const cache = new FetchSessionCache({
    platform: broker.platform,
    replicaManager: broker.manager,
    maxSessions: 10,
    ...limits,
  });
  const closeListeners = new Set<() => void>();
  const client = {
    onClose: (listener) => (closeListeners.add(listener), () => closeListeners.delete(listener)),
  };
  const fetch = (offsets, { partitionMaxBytes = 1e6, lastFetchedEpoch = -1, ...rest } = {}) => {
    const named = Object.entries(offsets).map(([partition, fetchOffset]) => ({
      partition: Number(partition),
      fetchOffset,
      currentLeaderEpoch: -1,
      lastFetchedEpoch,
      partitionMaxBytes,
    }));
    const defaults = {
      maxWaitMs: 0,
      minBytes: 1,
      maxBytes: 1e6,
      sessionId: 0,
      sessionEpoch: -1,
      forgottenTopicsData: [],
      rackId: '',
    };
    return cache.fetch({ ...defaults, topics: [{ topic: 't', partitions: named }], ...rest }, client);
  };
  const open = async (offsets) => {
    const { sessionId } = await fetch(offsets, { sessionEpoch: 0 });
    let sessionEpoch = 0;
    const next = (changed = {}, rest = {}) =>
      fetch(changed, { sessionId, sessionEpoch: ++sessionEpoch, ...rest });
    return { sessionId, next };
  };
  return { cluster, broker, fetch, open, closeListeners };
}

describe('a fetch', () => {
  it('answers for every partition named, in order', async () => {
    const { broker, fetch } = await start();
    await broker.produce('a', 1);
    expect(summary(await fetch({ 0: 0, 1: 0, 2: 5, 3: 0 }))).toEqual([
      [0, ''],
      [1, 'a'],
      [2, ErrorCode.OFFSET_OUT_OF_RANGE],
      [3, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
    ]);
  });

  it('gives the first batch whatever the limits, and no second', async () => {
    const { broker, fetch } = await start();
    for (const [value, partition] of [
      ['a', 1],
      ['b', 1],
      ['c', 2],
    ])
      await broker.produce(value, partition);
    const expected = [
      [0, ''],
      [1, 'a'],
      [2, ''],
    ];
    expect(summary(await fetch({ 0: 0, 1: 0, 2: 0 }, { maxBytes: 0 }))).toEqual(expected);
    expect(summary(await fetch({ 0: 0, 1: 0, 2: 0 }, { partitionMaxBytes: 1 }))).toEqual(expected);
  });

  it('waits for its minimum of bytes, or else for its time', async () => {
    const { cluster, broker, fetch } = await start();
    const [enough, tooFew] = [500, 5000].map((minBytes) => fetch({ 0: 0 }, { minBytes, maxWaitMs: 100 }));
    await broker.produce('a');
    await cluster.clock.advance(30);
    await broker.produce('b'.repeat(500));
    await cluster.clock.advance(10);
    expect(summary(await enough)[0][1]).toHaveLength(501);
    expect(await broker.metric('purgatorysize')).toBe(1);
    await cluster.clock.advance(60);
    expect(summary(await tooFew)[0][1]).toHaveLength(501);
  });

  it('stops waiting when leadership goes, or the client does', async () => {
    const { cluster, fetch, closeListeners } = await start();
    const abandoned = fetch({ 0: 0 }, { maxWaitMs: 1e6 });
    for (const listener of closeListeners) listener();
    expect(summary(await abandoned)).toEqual([[0, '']]);
    const waiting = fetch({ 0: 0 }, { maxWaitMs: 1e6 });
    cluster.elect(-1).push();
    expect(summary(await waiting)).toEqual([[0, ErrorCode.NOT_LEADER_OR_FOLLOWER]]);
    expect(closeListeners.size).toBe(0);
  });

  it('tells a reader whose log has diverged', async () => {
    const { cluster, broker, fetch } = await start();
    await broker.produce('a');
    cluster.elect(1).push();
    for (const value of 'bc') await broker.produce(value);
    const { partitions } = await fetch({ 0: 2 }, { lastFetchedEpoch: 0, maxWaitMs: 1e6 });
    expect(partitions).toMatchObject([{ records: [], divergingEpoch: { leaderEpoch: 0, endOffset: 1 } }]);
  });
});

describe('a session', () => {
  it('neither reads nor mentions idle partitions', async () => {
    const { broker, open } = await start({ partitions: 2000 });
    const { next } = await open(Array(2000).fill(0));
    await broker.produce('a', 1234);
    const lookUps = vi.spyOn(broker.manager, 'readablePartition');
    expect(summary(await next())).toEqual([[1234, 'a']]);
    expect(summary(await next({ 1234: 1 }))).toEqual([]);
    expect(summary(await next())).toEqual([]);
    expect(lookUps).toHaveBeenCalledTimes(2);
  });

  it('waits on an empty request, and repeats records until the offset moves', async () => {
    const { broker, open } = await start();
    const { next } = await open([0, 0, 0]);
    const waiting = next({}, { maxWaitMs: 1e6 });
    await broker.produce('a', 2);
    expect(summary(await waiting)).toEqual([[2, 'a']]);
    expect(summary(await next())).toEqual([[2, 'a']]);
  });

  it('starves no partition under a size limit', async () => {
    const { broker, open } = await start();
    const { next } = await open([0, 0, 0]);
    for (const partition of [0, 1, 2, 0, 1, 2]) await broker.produce('x', partition);
    const served = [];
    for (let round = 0; round < 4; round++) {
      served.push(summary(await next({}, { maxBytes: 1 })).find(([, values]) => values)[0]);
    }
    expect(served).toEqual([0, 1, 2, 0]);
  });

  it('repeats an error until the partition is forgotten or led again', async () => {
    const { cluster, open } = await start();
    const { next } = await open([0, 0]);
    cluster.elect(-1).push();
    await next();
    const forgottenTopicsData = [{ topic: 't', partitions: [0] }];
    expect(summary(await next({}, { forgottenTopicsData }))).toEqual([[1, ErrorCode.NOT_LEADER_OR_FOLLOWER]]);
    cluster.elect(1).push();
    expect(summary(await next())).toEqual([[1, '']]);
    expect(summary(await next())).toEqual([]);
  });

  it('by topic id does not pass to a new topic of the same name', async () => {
    const { cluster, broker, fetch } = await start();
    const partition = {
      partition: 0,
      fetchOffset: 0,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
      partitionMaxBytes: 1e6,
    };
    const topics = [{ topic: '', topicId: cluster.topicId, partitions: [partition] }];
    await broker.produce('old');
    const first = await fetch({}, { sessionEpoch: 0, topics });
    expect(summary(first)).toEqual([[0, 'old']]);
    const next = { sessionId: first.sessionId, sessionEpoch: 1 };
    await expect(fetch([0], next)).rejects.toEqual(codeOf(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR));
    cluster.topicId = 'AAAAAAAAAAAAAAAAAAAAAg';
    cluster.change({ originVersion: cluster.version + 1 }).push();
    await broker.produce('new');
    expect(summary(await fetch({}, { ...next, topics: [] }))).toEqual([[0, ErrorCode.UNKNOWN_TOPIC_ID]]);
  });

  it('refuses a wrong epoch, and is gone once closed', async () => {
    const { fetch, open } = await start();
    const { sessionId, next } = await open([0]);
    await expect(fetch({}, { sessionId, sessionEpoch: 2 })).rejects.toEqual(
      codeOf(ErrorCode.INVALID_FETCH_SESSION_EPOCH),
    );
    expect((await next()).sessionId).toBe(sessionId);
    expect((await fetch([0], { sessionId })).sessionId).toBe(0);
    await expect(next()).rejects.toEqual(codeOf(ErrorCode.FETCH_SESSION_ID_NOT_FOUND));
  });
});

describe('a full cache', () => {
  it('declines new sessions until one has gone unused for two minutes', async () => {
    const { cluster, broker, open } = await start({ maxSessions: 2 });
    const [used, unused] = [await open([0]), await open([0])];
    expect((await open([0])).sessionId).toBe(0);
    await cluster.clock.advance(120_000);
    await used.next();
    expect((await open([0])).sessionId).toBeGreaterThan(0);
    await expect(unused.next()).rejects.toEqual(codeOf(ErrorCode.FETCH_SESSION_ID_NOT_FOUND));
    expect(await broker.metric('incrementalfetchsessionevictions_total')).toBe(1);
  });

  it('keeps no session for a name that no topic can have', async () => {
    const { fetch } = await start();
    const topics = [{ topic: 'x'.repeat(30_000), partitions: [{ partition: 0 }] }];
    expect((await fetch({}, { sessionEpoch: 0, topics })).sessionId).toBe(0);
  });

  it('bounds partitions too', async () => {
    const { broker, open } = await start({ maxPartitions: 2 });
    expect((await open([0, 0, 0])).sessionId).toBe(0);
    const { next } = await open([0, 0]);
    await expect(next({ 2: 0 })).rejects.toEqual(codeOf(ErrorCode.FETCH_SESSION_ID_NOT_FOUND));
    expect(await broker.metric('numincrementalfetchpartitionscached')).toBe(0);
  });
});
