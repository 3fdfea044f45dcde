import { MetadataCache, OFFSETS_TOPIC, TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { deferred, ManualClock } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import { FakePartition } from '../../test-support/fake-partition.ts';
import { topicImage } from '../../test-support/harness.ts';
import {
  MARKER_RETRY_MS,
  MarkerSender,
  MAX_MARKERS_PER_REQUEST,
  MAX_REQUESTS_PER_BROKER,
} from './marker-sender.ts';
import { MarkerWriter } from './marker-writer.ts';

const MARKER = {
  producerId: 1,
  producerEpoch: 0,
  coordinatorPartition: 0,
  coordinatorEpoch: 3,
  isCommit: true,
};
const orders = (...indexes: number[]) => indexes.map((partition) => ({ topic: 'orders', partition }));

/** Gives the cache one topic, whose partitions have these leaders. */
function setLeaders(cache: MetadataCache, name: string, leaders: number[], leaderEpoch = 0) {
  const image = topicImage(name, leaders.length);
  const partitions = image.partitions.map((state, index) => ({
    ...state,
    leader: leaders[index],
    leaderEpoch,
  }));
  const topics = [{ ...image, partitions }];
  cache.apply({
    kind: 'snapshot',
    version: cache.version + 1,
    brokers: [],
    brokerConfigs: {},
    acls: [],
    entities: [],
    topics,
  });
}

describe('MarkerSender', () => {
  function start(leaders: number[]) {
    const clock = new ManualClock();
    const metadataCache = new MetadataCache();
    setLeaders(metadataCache, 'orders', leaders);
    const answer = vi.fn(async (_leader, markers) => markers.map(() => ErrorCode.NONE));
    const sender = new MarkerSender({
      clock,
      brokerId: 1,
      metadataCache,
      links: { request: (leader, _method, { markers }) => answer(leader, markers) },
      markerWriter: { write: (markers) => answer(1, markers) },
    });
    const requests = () =>
      answer.mock.calls.map(([leader, markers]) => `${leader}: ${markers.map(({ partition }) => partition)}`);
    return { clock, metadataCache, answer, sender, requests };
  }

  it("puts a turn's markers in one request for each leader", async () => {
    const { clock, sender, requests } = start([1, 2, 2]);
    const sending = [
      sender.send(MARKER, orders(0, 1)),
      sender.send({ ...MARKER, producerId: 2 }, orders(1, 2)),
    ];
    await clock.advance(0);
    await Promise.all(sending);
    expect(requests()).toEqual(['1: 0', '2: 1,1,2']);
  });

  it('repeats only what failed, and follows the leader at once', async () => {
    const { clock, metadataCache, answer, sender, requests } = start([2, 2]);
    answer
      .mockResolvedValueOnce([ErrorCode.NONE, ErrorCode.NOT_ENOUGH_REPLICAS])
      .mockResolvedValueOnce(undefined);
    const sending = sender.send(MARKER, orders(0, 1));
    await clock.advance(MARKER_RETRY_MS);
    expect(sender.pendingCount).toBe(1);
    setLeaders(metadataCache, 'orders', [2, 3], 1);
    sender.retry();
    await clock.advance(0);
    await sending;
    expect(requests()).toEqual(['2: 0,1', '2: 1', '3: 1']);
    expect(answer.mock.lastCall[1]).toMatchObject([{ leaderEpoch: 1, marker: MARKER }]);
  });

  it('gives up on a deleted topic, and on a partition that has seen a later producer', async () => {
    const { clock, metadataCache, answer, sender, requests } = start([2, 2]);
    answer.mockResolvedValue([ErrorCode.INVALID_PRODUCER_EPOCH, ErrorCode.TRANSACTION_COORDINATOR_FENCED]);
    const sending = sender.send(MARKER, orders(0, 1));
    await clock.advance(0);
    expect(sender.pendingCount).toBe(1);
    setLeaders(metadataCache, 'other', [2]);
    await clock.advance(MARKER_RETRY_MS);
    await sending;
    expect(requests()).toHaveLength(1);
  });

  it('sends nothing more for a coordinator that has resigned', async () => {
    const { clock, answer, sender } = start([2]);
    answer.mockResolvedValue(undefined);
    const refused = expect(sender.send(MARKER, orders(0))).rejects.toMatchObject({
      code: ErrorCode.NOT_COORDINATOR,
    });
    await clock.advance(0);
    sender.cancel(0);
    await refused;
    await clock.advance(10 * MARKER_RETRY_MS);
    expect([answer.mock.calls.length, sender.pendingCount]).toEqual([1, 0]);
  });

  it('bounds the size and the number of requests to a broker that does not answer', async () => {
    const { clock, answer, sender } = start([2]);
    answer.mockReturnValue(deferred().promise);
    const count = (MAX_REQUESTS_PER_BROKER + 1) * MAX_MARKERS_PER_REQUEST;
    void sender.send(MARKER, Array(count).fill(orders(0)[0]));
    await clock.advance(0);
    const sizes = answer.mock.calls.map(([, markers]) => markers.length);
    expect(sizes).toEqual(Array(MAX_REQUESTS_PER_BROKER).fill(MAX_MARKERS_PER_REQUEST));
    expect(sender.pendingCount).toBe(count);
  });
});

describe('MarkerWriter', () => {
  function start() {
    const clock = new ManualClock();
    const partition = new FakePartition(clock);
    partition.awaitCommitted = async () => ErrorCode.NONE;
    const metadataCache = new MetadataCache();
    setLeaders(metadataCache, TRANSACTION_STATE_TOPIC, [2], MARKER.coordinatorEpoch);
    const leaderPartition = (_topic, _partition, leaderEpoch) => {
      if (leaderEpoch !== 5) throw new KafkaError(ErrorCode.FENCED_LEADER_EPOCH);
      return partition;
    };
    const onOffsetsMarker = vi.fn();
    const writer = new MarkerWriter({ metadataCache, replicaManager: { leaderPartition }, onOffsetsMarker });
    /** Returns a function that sends one marker over the new connection. */
    const connect = (incarnationId = 'first') => {
      let handler;
      writer.serve({
        peer: { incarnationId },
        onClose() {},
        handle: (_method, handle) => (handler = handle),
      });
      return async (sequence: number, fields = {}) => {
        const markers = [{ topic: 'orders', partition: 0, leaderEpoch: 5, marker: MARKER, ...fields }];
        return (await handler({ sequence, markers }))[0];
      };
    };
    return { partition, onOffsetsMarker, connect };
  }

  it('refuses a request that its retry has overtaken on another connection', async () => {
    const { partition, connect } = start();
    const [abandoned, current] = [connect(), connect()];
    expect(await current(8)).toBe(ErrorCode.NONE);
    expect(await abandoned(7)).toBe(ErrorCode.REQUEST_TIMED_OUT);
    expect(await connect('restarted')(0)).toBe(ErrorCode.NONE);
    expect(partition.batches).toHaveLength(2);
  });

  it('refuses a marker for an earlier leader, or from a coordinator that it has not heard of', async () => {
    const { partition, connect } = start();
    const send = connect();
    expect(await send(0, { leaderEpoch: 4 })).toBe(ErrorCode.FENCED_LEADER_EPOCH);
    expect(await send(1, { marker: { ...MARKER, coordinatorEpoch: 4 } })).toBe(
      ErrorCode.UNKNOWN_LEADER_EPOCH,
    );
    expect(partition.batches).toEqual([]);
  });

  it('tells the groups of a marker in the same step as it appends it', () => {
    const { onOffsetsMarker, connect } = start();
    void connect()(0, { topic: OFFSETS_TOPIC, partition: 7 });
    expect(onOffsetsMarker).toHaveBeenCalledWith(7, MARKER);
  });
});
