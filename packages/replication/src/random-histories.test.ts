import { expect, it } from 'vitest';
import { seededRandom, randomBelow } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { TestCluster, until } from './test-support/test-cluster.ts';

const STEPS = 300;

it.each([1, 2, 3, 4, 5, 6])(
  'loses no acknowledged record, and converges, in random history %i',
  async (seed) => {
    const random = seededRandom(seed);
    const pick = <T>(choices: readonly T[]): T => choices[randomBelow(random, choices.length)];
    const cluster = await TestCluster.start({ config: { 'min.insync.replicas': '2' } });
    const brokers = [...cluster.brokers.values()];
    expect(await cluster.broker(1).produce('first')).toBe(ErrorCode.NONE);
    const acknowledged = new Map([[0, 'first']]);

    // Any broker that believes that it leads takes writes, deposed or not.
    const write = (broker, step) => {
      const replica = broker.manager.describe().replicas[0];
      if (replica.role !== 'leader' || replica.isr.length < 2) return;
      void broker.produce(`step ${step}`).then((errorCode) => {
        if (errorCode !== ErrorCode.NONE) return;
        expect(acknowledged.has(replica.logEndOffset)).toBe(false);
        acknowledged.set(replica.logEndOffset, `step ${step}`);
      });
    };
    const expel = ({ id }) => {
      const { isr, leader } = cluster.states[0];
      if (id !== leader && isr.length === 3) cluster.change({ isr: isr.filter((member) => member !== id) });
    };
    const actions = [
      ...Array(8).fill(write),
      ...Array(4).fill(({ id }) => cluster.push(id)),
      ...Array(3).fill(({ workers }) => workers.release()),
      ({ workers }) => workers.hold(),
      () => cluster.elect(pick(cluster.states[0].isr)),
      expel,
      (broker) => broker.reconfigure({ replicaFetcherCount: pick([1, 2, 3]) }),
      ({ manager, directories }) =>
        manager.alterReplicaLogDirs({ topic: 't', partition: 0 }, pick(directories)),
    ];
    for (let step = 0; step < STEPS; step++) {
      pick(actions)(pick(brokers), step);
      for (let turns = randomBelow(random, 8); turns > 0; turns--) await cluster.clock.advance(0);
    }

    for (const { workers } of brokers) workers.release();
    await cluster.advanceUntil(50, () => {
      cluster.push();
      expect(cluster.states[0].isr).toHaveLength(3);
    });
    cluster.push();
    const leader = cluster.broker(cluster.states[0].leader);
    const last = leader.produce('last');
    await cluster.advanceUntil(50, () => expect(leader.log().highWatermark).toBe(leader.log().logEndOffset));
    expect(await last).toBe(ErrorCode.NONE);
    const values = await until(() => leader.values());
    for (const broker of brokers) await until(async () => expect(await broker.values()).toEqual(values));
    expect([...acknowledged].filter(([offset, value]) => values[offset] !== value)).toEqual([]);
  },
);
