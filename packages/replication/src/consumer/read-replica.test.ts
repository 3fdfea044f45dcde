import { describe, expect, it } from 'vitest';
import { ErrorCode } from '@odradek/protocol';
import { valuesOf } from '../test-support/test-broker.ts';
import { TestCluster, until } from '../test-support/test-cluster.ts';
import { FetchSessionCache } from './fetch-session-cache.ts';

const { NONE, NOT_LEADER_OR_FOLLOWER, OFFSET_NOT_AVAILABLE, OFFSET_OUT_OF_RANGE } = ErrorCode;
const client = { listenerName: 'CLIENTS', onClose: () => () => undefined };

/** Broker 1 leads, broker N is in `rack-N`, and all hold a committed 'a'. The clock never moves. */
async function start(selectsReplicasByRack = true) {
  const cluster = await TestCluster.start({ settings: { selectsReplicasByRack } });
  const caches = [1, 2, 3].map((id) => {
    const { platform, manager } = cluster.broker(id);
    return new FetchSessionCache({ platform, replicaManager: manager, maxSessions: 10 });
  });
  const send = (id: number, request: object) =>
    caches[id - 1].fetch(
      {
        ...{ maxWaitMs: 0, minBytes: 1, maxBytes: 1e6, sessionId: 0, sessionEpoch: -1, isolationLevel: 0 },
        ...{ rackId: 'rack-2', topics: [], forgottenTopicsData: [] },
        ...request,
      },
      client,
    );
  const from = (fetchOffset: number) => {
    const partition = { partition: 0, currentLeaderEpoch: -1, lastFetchedEpoch: -1, partitionMaxBytes: 1e6 };
    return { topics: [{ topic: 't', partitions: [{ ...partition, fetchOffset }] }] };
  };
  const fetch = async (id: number, offset: number, request = {}) => {
    const [fetched] = (await send(id, { ...from(offset), ...request })).partitions;
    return { ...fetched, values: valuesOf(fetched.records) };
  };
  await cluster.broker(1).produce('a');
  if (selectsReplicasByRack) await until(() => expect(cluster.broker(2).log().highWatermark).toBe(1));
  return { cluster, fetch, send, from };
}

describe('a leader', () => {
  it("names the follower in the consumer's rack, and serves everyone else", async () => {
    const { cluster, fetch } = await start();
    expect(await fetch(1, 0, { maxWaitMs: 500 })).toMatchObject({ preferredReadReplica: 2, values: [] });
    for (const rackId of ['rack-1', 'elsewhere', ''])
      expect((await fetch(1, 0, { rackId })).values).toEqual(['a']);
    expect((await fetch(1, 2)).errorCode).toBe(OFFSET_OUT_OF_RANGE);
    expect(await cluster.broker(1).platform.metrics.render()).toContain(
      'odradek_fetch_redirects_total{topic="t"} 1',
    );
  });

  it('names none without a selector', async () => {
    const { fetch } = await start(false);
    expect((await fetch(1, 0)).values).toEqual(['a']);
  });

  it('names none that has stopped fetching', async () => {
    const { cluster, fetch } = await start();
    await cluster.stopBroker(2);
    await until(async () => expect((await fetch(1, 0)).values).toEqual(['a']));
  });
});

describe('a follower', () => {
  it('serves what is committed and no more, without waiting for a timer', async () => {
    const { cluster, fetch } = await start();
    await cluster.stopBroker(3);
    cluster.broker(1).append('b');
    await until(() => expect(cluster.broker(2).log().logEndOffset).toBe(2));
    expect(await fetch(2, 0)).toMatchObject({ errorCode: NONE, highWatermark: 1, values: ['a'] });
    expect(await fetch(2, 2)).toMatchObject({ errorCode: NONE, values: [] });
    const waiting = fetch(2, 1, { maxWaitMs: 500 });
    cluster.change({ isr: [1, 2] }).push();
    expect((await waiting).values).toEqual(['b']);
  });

  it('does not call an offset out of range that it knows to be committed', async () => {
    const { cluster, fetch } = await start();
    expect((await fetch(2, 5)).errorCode).toBe(OFFSET_OUT_OF_RANGE);
    cluster.broker(2).manager.hostedPartition('t', 0).followHighWatermark(5);
    expect((await fetch(2, 5)).errorCode).toBe(OFFSET_NOT_AVAILABLE);
  });

  it('refuses a consumer that names no rack', async () => {
    const { fetch } = await start();
    expect((await fetch(2, 0, { rackId: '' })).errorCode).toBe(NOT_LEADER_OR_FOLLOWER);
  });

  it.each([
    ['is out of sync', (cluster) => cluster.change({ isr: [1, 3] }).push(2)],
    ['is damaged', (cluster) => cluster.broker(2).log().noteDamage({ startOffset: 0, endOffset: 1 })],
    ['is fenced', (cluster) => cluster.broker(2).manager.fence()],
    [
      'has no lease',
      (cluster) =>
        Object.assign(cluster.broker(2).servingLease, { hasSession: false, coversMetadata: () => false }),
    ],
  ])('sends an idle session away once it %s', async (_name, harm) => {
    const { cluster, send, from } = await start();
    const { sessionId, partitions } = await send(2, { ...from(1), sessionEpoch: 0 });
    expect(partitions).toMatchObject([{ errorCode: NONE }]);
    harm(cluster);
    const next = await send(2, { sessionId, sessionEpoch: 1 });
    expect(next.partitions).toMatchObject([{ errorCode: NOT_LEADER_OR_FOLLOWER }]);
  });
});
