import { ErrorCode, StreamsGroupHeartbeatApi, StreamsStatus } from '@odradek/protocol';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ConsumerHarness } from '../../test-support/consumer-harness.ts';
import { CHECK_MS, GROUP, REBALANCE_MS, SESSION_MS, topicImage } from '../../test-support/harness.ts';
import { checkStreamsHeartbeat } from './request-checks.ts';
import { toTaskKeys } from './tasks.ts';
import { MAX_TASKS } from './topology.ts';

const COUNTING = { subtopologyId: '0', sourceTopics: ['orders'], stateChangelogTopics: [{ name: 'counts' }] };
const tasks = (...partitions: number[]) =>
  partitions.length > 0 ? [{ subtopologyId: '0', partitions }] : [];
const holding = (activeTasks = [], standbyTasks = []) => ({ activeTasks, standbyTasks, warmupTasks: [] });
const codes = ({ status }) => status.map(({ statusCode }) => statusCode);

class StreamsHarness extends ConsumerHarness {
  readonly config = { standbyReplicas: 0, initialRebalanceDelayMs: 0, rackAwareTags: [] };

  constructor(config = {}) {
    super();
    Object.assign(this.config, config);
    this.coordinator.settings.streams = { ...this.coordinator.settings.streams, config: () => this.config };
    this.resize(4);
  }

  resize(partitionCount: number) {
    this.setTopics(topicImage('orders', partitionCount), topicImage('counts', partitionCount));
  }

  stream(memberId: string, memberEpoch: number, fields = {}) {
    const { request: format } = StreamsGroupHeartbeatApi;
    const request = format.decode(1, format.encode(1, { groupId: GROUP, memberId, memberEpoch, ...fields }));
    return this.ask(async (shard) => {
      checkStreamsHeartbeat(request);
      const { reply, missingTopics } = await shard.streamsHeartbeat({
        ...request,
        clientId: 'client',
        clientHost: '/127.0.0.1',
      });
      return { ...reply, missingTopics };
    });
  }

  start(memberId: string, fields = {}, subtopologies = [COUNTING]) {
    const joining = {
      rebalanceTimeoutMs: REBALANCE_MS,
      processId: memberId,
      topology: { subtopologies },
      ...holding(),
    };
    return this.stream(memberId, 0, { ...joining, ...fields });
  }

  override group() {
    return this.ask((shard) => shard.describeStreamsGroup(GROUP));
  }
}

describe('a streams group', () => {
  it('asks for its internal topics, and takes the tasks back when the topics no longer fit', async () => {
    const harness = new StreamsHarness();
    harness.setTopics(topicImage('orders', 4));
    expect(await harness.start('a')).toMatchObject({
      activeTasks: [],
      missingTopics: [{ name: 'counts', partitions: 4 }],
    });
    harness.resize(4);
    expect(await harness.stream('a', 2)).toMatchObject({
      memberEpoch: 3,
      status: [],
      activeTasks: tasks(0, 1, 2, 3),
    });
    harness.setTopics(topicImage('orders', 5), topicImage('counts', 4));
    const reply = await harness.stream('a', 3);
    expect([reply.activeTasks, codes(reply)]).toEqual([[], [StreamsStatus.INCORRECTLY_PARTITIONED_TOPICS]]);
    expect((await harness.group()).groupState).toBe('NotReady');
    const metrics = await harness.metrics.render();
    expect(metrics).toContain('streams_group_count{state="not_ready"} 1\n');
    expect(metrics).toContain('streams_group_rebalance_total 3\n');
  });

  it('slows its heartbeats while a source topic is missing, but not beyond a third of a session', async () => {
    const harness = new StreamsHarness();
    harness.setTopics();
    const reply = await harness.start('a');
    expect([codes(reply), reply.heartbeatIntervalMs]).toEqual([[StreamsStatus.MISSING_SOURCE_TOPICS], 3333]);
    harness.resize(4);
    expect(await harness.stream('a', 2)).toMatchObject({ status: [], heartbeatIntervalMs: 1000 });
  });

  it('lets members that start together share the first assignment', async () => {
    const harness = new StreamsHarness({ initialRebalanceDelayMs: 3000 });
    for (const id of ['a', 'b'])
      expect(codes(await harness.start(id))).toEqual([StreamsStatus.ASSIGNMENT_DELAYED]);
    await harness.clock.advance(3000);
    expect(await harness.stream('a', 1)).toMatchObject({ status: [], activeTasks: tasks(0, 2) });
    expect(await harness.stream('b', 1)).toMatchObject({ status: [], activeTasks: tasks(1, 3) });
  });

  it('assigns anew when it is to have standbys', async () => {
    const harness = new StreamsHarness();
    for (const id of ['a', 'b']) await harness.start(id);
    await harness.stream('a', 2, holding(tasks(0, 1)));
    await harness.stream('b', 3);
    harness.config.standbyReplicas = 1;
    expect(await harness.stream('a', 3)).toMatchObject({
      memberEpoch: 4,
      ...holding(tasks(0, 1), tasks(2, 3)),
    });
  });

  it('tells a member of its tasks again if the reply died with the coordinator', async () => {
    const harness = new StreamsHarness();
    for (const id of ['a', 'b']) await harness.start(id);
    const retried = async (memberId: string, epoch: number, held: object) => {
      await harness.stream(memberId, epoch, held);
      harness.failOver();
      return (await harness.stream(memberId, epoch, held)).activeTasks;
    };
    expect(await retried('a', 2, holding(tasks(0, 1, 2, 3)))).toEqual(tasks(0, 1));
    expect(await retried('a', 2, holding(tasks(0, 1)))).toBeUndefined();
    expect(await retried('b', 3, holding())).toEqual(tasks(2, 3));
  });

  it('forgets the offsets that a member reported once it has gone', async () => {
    const harness = new StreamsHarness();
    const taskOffsets = [{ subtopologyId: '0', partition: 0, offset: 7 }];
    await harness.start('a', { taskOffsets });
    expect((await harness.group()).members).toMatchObject([{ taskOffsets }]);
    await harness.stream('a', -1, { taskOffsets });
    await harness.start('a');
    expect((await harness.group()).members).toMatchObject([{ taskOffsets: [] }]);
  });

  it('removes a member that does not give up its tasks in time, though it sends heartbeats', async () => {
    const harness = new StreamsHarness();
    await harness.start('a', { rebalanceTimeoutMs: SESSION_MS / 2 });
    await harness.start('b');
    await harness.stream('a', 2);
    await harness.clock.advance(SESSION_MS / 2 - 1);
    await harness.stream('a', 2, holding(tasks(0, 1, 2, 3)));
    await harness.clock.advance(1);
    expect(await harness.memberIds()).toEqual(['b']);
  });

  it('tells of endpoints when they change, and not because the coordinator has', async () => {
    const harness = new StreamsHarness();
    const userEndpoint = { host: 'a', port: 65_535 };
    const { endpointInformationEpoch, partitionsByUserEndpoint } = await harness.start('a', { userEndpoint });
    const activePartitions = [{ topic: 'orders', partitions: [0, 1, 2, 3] }];
    expect(partitionsByUserEndpoint).toEqual([{ userEndpoint, activePartitions, standbyPartitions: [] }]);
    harness.failOver();
    expect(await harness.start('b', { endpointInformationEpoch })).toMatchObject({
      partitionsByUserEndpoint: null,
    });
    await harness.stream('a', -1);
    expect(await harness.stream('b', 3, { endpointInformationEpoch })).toMatchObject({
      partitionsByUserEndpoint: [],
    });
  });

  it('fences a transaction that commits for a task which its member has lost', async () => {
    const harness = new StreamsHarness();
    for (const id of ['a', 'b']) await harness.start(id);
    await harness.stream('a', 2, holding(tasks(0, 1)));
    const commit = (partitionIndex: number) =>
      harness.commit(1, { member: { memberId: 'a', generationId: 2 }, partitionIndex, transactionalId: 't' });
    expect([await commit(1), await commit(2)]).toEqual([ErrorCode.NONE, ErrorCode.STALE_MEMBER_EPOCH]);
  });

  it('expires with its topology once it is empty', async () => {
    const harness = new StreamsHarness();
    await harness.start('a');
    await harness.clock.advance(2 * CHECK_MS);
    harness.compactAndFailOver({ dropsTombstones: true });
    expect(harness.partition.records).toEqual([]);
  });

  it.each([
    ['one id twice', [COUNTING, COUNTING], ErrorCode.STREAMS_INVALID_TOPOLOGY],
    [
      'a join with no such topic',
      [{ ...COUNTING, copartitionGroups: [{ sourceTopics: [1] }] }],
      ErrorCode.STREAMS_INVALID_TOPOLOGY,
    ],
    [
      'a negative size',
      [{ ...COUNTING, repartitionSourceTopics: [{ name: 'r', partitions: -1 }] }],
      ErrorCode.STREAMS_INVALID_TOPOLOGY,
    ],
    [
      'too many parts',
      Array.from({ length: 1001 }, (_, id) => ({ ...COUNTING, subtopologyId: `${id}` })),
      ErrorCode.STREAMS_INVALID_TOPOLOGY,
    ],
    [
      'one topic too many times',
      [{ ...COUNTING, sourceTopics: Array(20_000).fill('orders') }],
      ErrorCode.STREAMS_INVALID_TOPOLOGY,
    ],
    [
      'too many joins',
      [{ ...COUNTING, copartitionGroups: Array(20_000).fill({ sourceTopics: [0] }) }],
      ErrorCode.STREAMS_INVALID_TOPOLOGY,
    ],
    ['a long id', [{ ...COUNTING, subtopologyId: 'x'.repeat(256) }], ErrorCode.INVALID_REQUEST],
  ])('refuses a topology with %s, and stores nothing', async (_, subtopologies, errorCode) => {
    const harness = new StreamsHarness();
    expect(await harness.start('a', {}, subtopologies)).toEqual({ errorCode });
    expect(harness.partition.records).toEqual([]);
  });

  it('makes no topic for more tasks than it may have', async () => {
    const huge = { ...COUNTING, repartitionSourceTopics: [{ name: 'r', partitions: MAX_TASKS + 1 }] };
    const reply = await new StreamsHarness().start('a', {}, [huge]);
    expect([codes(reply), reply.missingTopics]).toEqual([[StreamsStatus.INCORRECTLY_PARTITIONED_TOPICS], []]);
  });
});

/** A stream thread. It takes up tasks as soon as it is told, and lets go of them only when it gets round to it. */
class Thread {
  epoch = 0;
  told = holding();
  held = holding();
  runs = 0;

  constructor(
    readonly harness: StreamsHarness,
    readonly index: number,
  ) {}

  get processId() {
    return `p${this.index % 3}`;
  }

  get identity() {
    return { memberId: `m${this.index}-${this.runs}`, instanceId: this.index < 2 ? `i${this.index}` : null };
  }

  async beat(isReplyLost = false) {
    const { memberId, instanceId } = this.identity;
    const reply = await (this.epoch === 0
      ? this.harness.start(memberId, { instanceId, processId: this.processId })
      : this.harness.stream(memberId, this.epoch, { instanceId, ...this.held }));
    // Like the Java client, it goes on as it was after a lost reply, and gives up everything when it is fenced.
    if (reply.errorCode) return this.reset();
    if (isReplyLost) return;
    this.epoch = reply.memberEpoch;
    if (!reply.activeTasks) return;
    this.told = holding(reply.activeTasks, reply.standbyTasks);
    this.held = holding(
      [...this.held.activeTasks, ...reply.activeTasks],
      [...this.held.standbyTasks, ...reply.standbyTasks],
    );
  }

  async restart() {
    const { memberId, instanceId } = this.identity;
    this.reset();
    await this.harness.stream(memberId, instanceId ? -2 : -1, { instanceId });
    this.runs += 1;
  }

  reset() {
    [this.epoch, this.told, this.held] = [0, holding(), holding()];
  }
}

it('never has a task active on two members, or twice in a process, and settles, through failovers', async () => {
  const actions = fc.constantFrom(
    'beat',
    'beat',
    'beat',
    'letGo',
    'letGo',
    'loseReply',
    'restart',
    'failOver',
    'standbys',
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(actions, fc.nat(4)), { minLength: 20, maxLength: 90, size: 'max' }),
      async (steps) => {
        const harness = new StreamsHarness({ standbyReplicas: 1 });
        const threads = [0, 1, 2, 3, 4].map((index) => new Thread(harness, index));
        const check = () => {
          const active = threads.flatMap(({ held }) => [...toTaskKeys(held.activeTasks)]);
          expect(active).toEqual([...new Set(active)]);
          const placed = threads.flatMap(({ held, processId }) =>
            Array.from(
              toTaskKeys([...held.activeTasks, ...held.standbyTasks]),
              (key) => `${key} in ${processId}`,
            ),
          );
          expect(placed).toEqual([...new Set(placed)]);
        };
        for (const [action, index] of steps) {
          const thread = threads[index];
          if (action === 'letGo') thread.held = thread.told;
          else if (action === 'restart') await thread.restart();
          else if (action === 'standbys') harness.config.standbyReplicas = index % 3;
          else if (action === 'failOver') {
            const byId = ({ members = [], ...group }) => ({ ...group, members: new Set(members) });
            const before = byId(await harness.group());
            harness.compactAndFailOver({ dropsTombstones: index % 2 === 0 });
            expect(byId(await harness.group())).toEqual(before);
          } else await thread.beat(action === 'loseReply');
          check();
        }
        // A static member that was fenced gets in again once its old session has ended.
        for (let round = 0; round < 12; round++) {
          for (const thread of threads) {
            thread.held = thread.told;
            await thread.beat();
            check();
          }
          await harness.clock.advance(SESSION_MS / 4);
        }
        expect(await harness.group()).toMatchObject({
          groupState: 'Stable',
          members: { length: threads.length },
        });
        const count = (role: string) =>
          threads.reduce((sum, { held }) => sum + toTaskKeys(held[role]).size, 0);
        expect([count('activeTasks'), count('standbyTasks')]).toEqual([
          4,
          4 * harness.config.standbyReplicas,
        ]);
      },
    ),
    { numRuns: 60 },
  );
});
