// Answers that need no clock, log or failover are compared with Kafka's in test/interop/differential.
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { ConsumerHarness, given, held } from '../../test-support/consumer-harness.ts';
import { CHECK_MS, GROUP, RETENTION_MS, SESSION_MS, topicImage } from '../../test-support/harness.ts';
import { REMOVAL_RETRY_MS } from '../epochs/member-deadlines.ts';
import { REGEX_RECHECK_MS } from './regex-resolver.ts';

const configure = (harness: ConsumerHarness, config: object) =>
  harness.changeMetadata({ entities: [{ path: `groups/${GROUP}`, config }] });

describe('a partition changes hands', () => {
  it('only after its owner says that it has let go', async () => {
    const harness = new ConsumerHarness();
    expect(await harness.enter('a')).toMatchObject(given(2, 0, 1, 2, 3));
    expect(await harness.enter('b')).toMatchObject(given(3));
    expect(await harness.beat('a', 2)).toMatchObject(given(2, 0, 1));
    await harness.beat('a', 2, held(0, 1, 2));
    expect(await harness.beat('b', 3)).toMatchObject({ assignment: null });
    expect(await harness.beat('a', 2, held(0, 1))).toMatchObject({ memberEpoch: 3 });
    expect(await harness.beat('b', 3)).toMatchObject(given(3, 2, 3));
    expect(await harness.group()).toMatchObject({ groupState: 'Stable' });
  });

  it('when its owner holds on past the rebalance timeout, however it sends heartbeats', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a', { rebalanceTimeoutMs: 3000 });
    await harness.enter('b');
    await harness.beat('a', 2);
    await harness.advance(2999);
    expect(await harness.beat('a', 2, held(0, 1, 2, 3))).toMatchObject({ memberEpoch: 2 });
    await harness.advance(1);
    expect(await harness.beat('a', 2)).toEqual({ errorCode: ErrorCode.UNKNOWN_MEMBER_ID });
    expect(await harness.beat('b', 3)).toMatchObject(given(4, 0, 1, 2, 3));
  });

  it.each([
    ['falls silent', () => undefined],
    ['has stopped for a restart', (harness) => harness.beat('b', -2, null, { instanceId: 'host' })],
  ])('when the session ends of an owner that %s', async (_what, stop) => {
    const harness = new ConsumerHarness();
    await harness.formPair({ instanceId: 'host' });
    await stop(harness);
    await harness.advance(SESSION_MS - 1);
    expect(await harness.beat('a', 3)).toMatchObject({ memberEpoch: 3, assignment: null });
    await harness.advance(1);
    expect(await harness.beat('a', 3)).toMatchObject(given(4, 0, 1, 2, 3));
  });
});

describe('the target', () => {
  it("is computed at most once in the group's own interval", async () => {
    const harness = new ConsumerHarness();
    configure(harness, { assignmentIntervalMs: 1000 });
    await harness.advance(1);
    await harness.enter('a');
    await harness.advance(999);
    expect(await harness.enter('b')).toMatchObject(given(2));
    expect(await harness.group()).toMatchObject({
      groupState: 'Assigning',
      groupEpoch: 3,
      assignmentEpoch: 2,
    });
    await harness.advance(1);
    expect(await harness.beat('a', 2)).toMatchObject(given(2, 0, 1));
  });

  it('follows a topic that is deleted and created again, and no other change of the metadata', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a');
    harness.setTopics(topicImage('orders', 4), topicImage('refunds', 9));
    const written = harness.partition.records.length;
    await harness.beat('a', 2);
    expect(harness.partition.records).toHaveLength(written);
    const successor = topicImage('orders', 1, 2);
    harness.setTopics(successor);
    expect(await harness.beat('a', 2)).toMatchObject(given(2));
    expect(await harness.beat('a', 2, [])).toMatchObject({
      memberEpoch: 3,
      assignment: { topicPartitions: [{ topicId: successor.id, partitions: [0] }] },
    });
  });

  it('is renewed on demand, in a group of either type', async () => {
    const [consumer, classic] = [new ConsumerHarness(), new ConsumerHarness()];
    const rebalance = (harness: ConsumerHarness) => harness.ask((shard) => shard.rebalance(GROUP));
    expect(await rebalance(consumer)).toEqual({ errorCode: ErrorCode.GROUP_ID_NOT_FOUND });
    await consumer.enter('a');
    await rebalance(consumer);
    expect(await consumer.beat('a', 2)).toMatchObject({ memberEpoch: 3 });
    const [member] = await classic.form();
    await rebalance(classic);
    expect(await classic.heartbeat(member)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
  });
});

describe('a regular expression', () => {
  const byRegex = { subscribedTopicNames: null, subscribedTopicRegex: 'o.*' };
  async function topicsAssigned(harness: ConsumerHarness) {
    const memberOf = async () => (await harness.group()).members[0];
    await harness.beat('a', (await memberOf()).memberEpoch);
    await harness.advance(1);
    await harness.beat('a', (await memberOf()).memberEpoch, []);
    return (await memberOf()).assignment.topicPartitions.map(({ topicName }) => topicName).sort();
  }

  it('takes in a new topic at once, and one that the member may newly see a little later', async () => {
    const harness = new ConsumerHarness();
    harness.hiddenTopics = ['offers'];
    await harness.enter('a', byRegex);
    expect(await topicsAssigned(harness)).toEqual(['orders']);
    const topics = ['offers', 'orders', 'outbox'].map((name) => topicImage(name, 4));
    harness.setTopics(...topics);
    expect(await topicsAssigned(harness)).toEqual(['orders', 'outbox']);
    harness.hiddenTopics = [];
    const { version } = harness.metadataCache;
    const delta = {
      kind: 'delta',
      baseVersion: version,
      topics: [],
      deletedTopicIds: [],
      acls: [],
      entities: [],
    };
    harness.coordinator.onMetadataChange(
      harness.metadataCache.apply({ ...harness.metadataCache.state, ...delta, version: version + 1 }),
    );
    await harness.advance(REGEX_RECHECK_MS / 2);
    expect(await topicsAssigned(harness)).toEqual(['orders', 'outbox']);
    await harness.advance(REGEX_RECHECK_MS / 2);
    expect(await topicsAssigned(harness)).toEqual(['offers', 'orders', 'outbox']);
  });

  it('is not stored for a member that has left during the search', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a', byRegex);
    await harness.beat('a', -1);
    await harness.advance(1);
    expect(harness.partition.records.filter(({ key }) => key.readInt16BE() === 16)).toEqual([]);
  });
});

describe('the log', () => {
  it('has all that a heartbeat tells of, before it is answered', async () => {
    const harness = new ConsumerHarness();
    harness.partition.isReplicating = false;
    const requests = [harness.enter('a'), harness.enter('a')];
    for (const request of requests) expect(await harness.isHeld(request)).toBe(true);
    harness.partition.replicate();
    expect(await Promise.all(requests)).toMatchObject([given(2, 0, 1, 2, 3), given(2, 0, 1, 2, 3)]);
  });

  it('can refuse a join, which changes nothing, or a removal, which is tried again', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a');
    const before = await harness.group();
    harness.partition.appendError = ErrorCode.NOT_ENOUGH_REPLICAS;
    expect(await harness.enter('b')).toEqual({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
    await harness.advance(SESSION_MS);
    expect(await harness.group()).toEqual(before);
    harness.partition.appendError = undefined;
    await harness.advance(REMOVAL_RETRY_MS);
    expect(await harness.group()).toMatchObject({ groupState: 'Empty' });
  });

  it('takes the removal of more members at once than one batch would hold', async () => {
    const harness = new ConsumerHarness();
    for (let index = 0; index < 20; index++) await harness.enter(`${index}`.padEnd(30_000, 'x'));
    await harness.advance(SESSION_MS + 10 * REMOVAL_RETRY_MS);
    expect(await harness.group()).toMatchObject({ groupState: 'Empty' });
  });

  it('lets a new coordinator go on with a revocation, and give each member a whole session', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a');
    await harness.enter('b');
    await harness.beat('a', 2);
    await harness.advance(SESSION_MS - 1);
    harness.compactAndFailOver();
    expect(await harness.memberIds()).toEqual(['a', 'b']);
    await harness.advance(SESSION_MS - 1);
    expect(await harness.beat('b', 3)).toMatchObject({ memberEpoch: 3, assignment: null });
    await harness.advance(1);
    expect(await harness.memberIds()).toEqual(['b']);
  });

  it('keeps nothing of a group whose members have gone and whose offsets have expired', async () => {
    const harness = new ConsumerHarness();
    configure(harness, { sessionTimeoutMs: 10 * RETENTION_MS });
    await harness.enter('a', { subscribedTopicRegex: 'r.*' });
    await harness.commit(5, { member: { memberId: 'a', generationId: 2 }, knowsMemberEpochs: true });
    await harness.clock.advance(2 * RETENTION_MS);
    expect(await harness.committed()).toBe(5);
    await harness.beat('a', -1);
    await harness.clock.advance(CHECK_MS);
    expect(await harness.coordinator.listGroups()).toEqual([]);
    harness.compactAndFailOver({ dropsTombstones: true });
    expect(harness.partition.records).toEqual([]);
  });
});

it('bounds the members, but lets one rejoin or be replaced', async () => {
  const harness = new ConsumerHarness({ maxSize: 2 });
  await harness.formPair({ instanceId: 'host' });
  expect(await harness.enter('c')).toEqual({ errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED });
  expect(await harness.enter('a')).toMatchObject(given(3, 0, 1));
  await harness.beat('b', -2, null, { instanceId: 'host' });
  expect(await harness.enter('c', { instanceId: 'host' })).toMatchObject(given(3, 2, 3));
});

it('bounds what the members subscribe to', async () => {
  const harness = new ConsumerHarness();
  const subscribedTopicNames = Array.from({ length: 30 }, (_, index) => `${index}`.padEnd(32_000, 'x'));
  let answer;
  for (let index = 0; !answer?.errorCode; index++)
    answer = await harness.enter(`m${index}`, { subscribedTopicNames });
  expect(answer).toEqual({ errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED });
  expect(await harness.memberIds()).toHaveLength(34);
});

it('counts groups by state, and their epochs', async () => {
  const harness = new ConsumerHarness();
  await harness.formPair();
  const text = await harness.metrics.render();
  expect(text).toContain('consumer_group_count{state="stable"} 1\n');
  expect(text).toContain('consumer_group_rebalance_total 2\n');
  expect(text).toContain('numgroupsstable 0\n');
});
