import { describe, expect, it } from 'vitest';
import { ClusterImage } from '@odradek/metadata';
import {
  findController,
  findLeader,
  healthProblems,
  startProblems,
  statusProblems,
  summarize,
} from './problems.ts';

const ALL = [1, 2, 3];

function view({
  version = 7,
  controllerId = 1,
  live = ALL,
  running = ALL,
  isReady = true,
  name = 'orders',
  ...state
} = {}) {
  const image = new ClusterImage();
  const partition = {
    partition: 0,
    replicas: ALL,
    leader: 1,
    isr: ALL,
    offlineReplicas: [],
    addingReplicas: [],
    ...state,
  };
  const topics = [{ name, id: 'id', config: {}, partitions: [partition] }];
  const brokers = live.map((id) => ({ id, defaultMinInsyncReplicas: 2 }));
  image.apply({
    kind: 'snapshot',
    version,
    controllerId,
    controllerEpoch: 1,
    brokers,
    brokerConfigs: {},
    acls: [],
    entities: [],
    topics,
  });
  return summarize(
    image,
    isReady,
    { replicationFactor: 3, minIsr: 2 },
    { runningIds: running, listsRefusals: true, leaderOf: { topic: 'orders', partition: 0 } },
  );
}

const agreed = (state) => new Map((state.running ?? ALL).map((id) => [id, view(state)]));

describe('health', () => {
  it.each([
    [{}, []],
    [{ running: [1, 2], live: [1, 2], isr: [1, 2] }, []],
    [{ isr: [1, 2], offlineReplicas: [3] }, []],
    [{ isr: [1, 2] }, ['orders-0 is not in sync on broker 3']],
    [{ leader: -1 }, ['orders-0 has no leader']],
    [{ running: [1, 2], live: [1, 2] }, ['orders-0 still has broker 3 in its ISR']],
    [{ running: [] }, ['no broker is running']],
    [
      { running: [2, 3] },
      [
        'the controller is still broker 1, which is not running',
        'broker 1 is not running but still registered',
        'orders-0 is led by broker 1, which is not running',
      ],
    ],
  ])('of %j is %j', (state, problems) => {
    expect(healthProblems(agreed(state))).toEqual(problems);
  });

  it('needs ZooKeeper, though a broker serves without it', () => {
    const views = agreed({}).set(2, { ...view(), lacksSession: true });
    expect(healthProblems(views)).toEqual(['broker 2 has no ZooKeeper session']);
  });

  it('needs every running broker to have the newest metadata', () => {
    const views = new Map([
      [1, view()],
      [2, view({ version: 6 })],
      [3, undefined],
      [4, view({ isReady: false })],
    ]);
    expect(healthProblems(views)).toEqual([
      'broker 2 is at metadata version 6, behind 7',
      'broker 3 does not answer',
      'broker 4 has not joined the cluster',
      'broker 4 is not registered',
    ]);
  });
});

describe('status', () => {
  const alone = { running: [1], live: [1], isr: [1] };
  const noNewTopics = 'new topics are refused: they need 3 brokers, and the cluster has 1';

  it.each([
    [{ running: [1, 2], live: [1, 2], isr: [1, 2] }, []],
    [{ ...alone, replicas: [1] }, [noNewTopics]],
    [
      alone,
      [
        noNewTopics,
        'writes with acks=all are refused on 1 of 1 partitions of orders: orders-0 has 1 in sync, and min.insync.replicas is 2',
      ],
    ],
    [
      { ...alone, name: '__consumer_offsets' },
      [noNewTopics, expect.stringMatching(/^rebalances and offset commits are refused/)],
    ],
  ])('of %j, which has settled, is %j', (state, problems) => {
    expect(healthProblems(agreed(state))).toEqual([]);
    expect(statusProblems(agreed(state))).toEqual(problems);
  });
});

describe('finding a role', () => {
  const moved = view({ version: 8, controllerId: 2, leader: 3 });

  it('passes over a deposed broker that still believes in itself', () => {
    const views = new Map([
      [1, view()],
      [2, moved],
      [3, moved],
    ]);
    expect([findController(views), findLeader(views)]).toEqual([{ value: 2 }, { value: 3 }]);
  });

  it('waits until the new leader knows', () => {
    expect(
      findLeader(
        new Map([
          [2, moved],
          [3, view()],
        ]),
      ),
    ).toEqual({ problems: ['broker 3 has not taken over'] });
  });
});

it('counts damage against health, but lets a cluster start with it', () => {
  const damage = [{ name: 'orders-0', problem: 'orders-0 is damaged on broker 2' }];
  const behind = view({ isr: [1, 2] });
  const views = new Map(ALL.map((id) => [id, { ...behind, damage: id === 2 ? damage : [] }]));
  expect(healthProblems(views)).toEqual([damage[0].problem, 'orders-0 is not in sync on broker 3']);
  expect(startProblems(views)).toEqual([]);
  expect(startProblems(new Map(ALL.map((id) => [id, behind])))).toHaveLength(1);
});
