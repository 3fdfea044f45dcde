// Bugs that Apache Kafka has had, by their numbers in its tracker.
import { AlterPartition, CreateTopics } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { idsOf, scenario, type Stage } from '../test-support/stage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

/** Asks as the leader, the first of `isr`, would. */
function proposeIsr(
  stage: Stage,
  isr: BrokerMachine[],
  { topicId, leaderEpoch, partitionEpoch } = stage.state,
) {
  const members = isr.map((machine) => ({
    brokerId: machine.brokerId,
    brokerEpoch: stage.epochOf(machine)!,
  }));
  const changes = [{ topicId, partition: 0, leaderEpoch, partitionEpoch, isr: members }];
  return stage.brokerOn(isr[0]!).controller.request(AlterPartition, { ...members[0]!, changes }, 5000);
}

test(
  'KAFKA-6082: the queued write of a controller that was paused past its session fails',
  scenario(async (stage, { controller }) => {
    const heal = stage.cutOneWay(controller, 'zookeeper');
    const topics = [
      {
        name: 'late',
        topicId: 'late-id',
        partitionCount: 1,
        replicationFactor: 1,
        assignments: null,
        config: {},
      },
    ];
    await stage
      .brokerOn(controller)
      .controller.request(CreateTopics, { topics, validateOnly: false }, 10)
      .catch(() => undefined);
    expect(stage.hasLogged(/^Creating topic late/)).toBe(true);
    const resume = stage.pause(controller);
    await stage.until(() => stage.hasLogged(/^Took over/));
    heal();
    resume();
    await stage.cluster.untilHealthy();
    expect(stage.stateOf('late')).toBeUndefined();
  }),
);

test(
  'KAFKA-7235: a broker that restarts between two reads gets the whole state, and refuses old orders',
  scenario(async (stage, { b, controller }) => {
    const oldEpoch = stage.epochOf(b);
    const resume = stage.pause(controller, 'control');
    b.crash();
    b.start();
    await stage.until(() => stage.hasLogged(/^Registered/, b));
    resume();
    await stage.cluster.untilHealthy();
    expect(stage.hasLogged(new RegExp(`of epoch ${oldEpoch} is gone`))).toBe(true);
    expect(await stage.push(b, { brokerEpoch: oldEpoch })).toBe('stale-broker-epoch');
  }),
);

test(
  'KAFKA-9839: a push that arrives before the broker knows its epoch is not lost',
  scenario(async (stage, { b }) => {
    await b.stop();
    stage.delay('zookeeper', b, 100);
    b.start();
    await stage.until(() => stage.hasLogged(/has joined/));
    expect(stage.hasLogged(/^Registered/, b)).toBe(false);
    expect(await stage.until(() => b.broker?.isReady)).toBeLessThan(1000);
  }),
);

test(
  "KAFKA-7165: a broker registers again while its last session's registration lingers",
  scenario(async (stage, { b }) => {
    const { zookeeper } = stage.cluster.world;
    const oldEpoch = stage.epochOf(b)!;
    const heal = stage.cut(b, ['zookeeper']);
    const resume = stage.pause(b, 'main');
    // Each restart gives the session its whole timeout anew, while the broker gives it up over the hung thread.
    await stage.until(() => {
      zookeeper.start();
      return stage.hasLogged(/will rejoin/, b);
    });
    resume();
    heal();
    await stage.until(() => {
      if (stage.epochOf(b) === oldEpoch)
        zookeeper.store.touchSession(zookeeper.store.tree.stat(`/brokers/ids/${b.brokerId}`)!.ephemeralOwner);
      return stage.hasLogged(/^Registered/, b);
    });
    expect(stage.hasLogged(/^Replacing this broker's dead registration/, b)).toBe(true);
  }),
);

test(
  'KAFKA-14144: the repeat of an ISR change whose answer was lost succeeds, with the new epoch',
  scenario(async (stage, { a, b, c }) => {
    stage.pause(c, 'fetcher');
    await stage.writeAt(a, 1);
    const before = stage.state;
    // Behind the high watermark, c does not rejoin.
    await stage.until(() => stage.state.isr.length === 2);
    expect(await proposeIsr(stage, [a, b], before)).toEqual([
      { errorCode: ErrorCode.NONE, partitionEpoch: before.partitionEpoch + 1, isr: idsOf([a, b]) },
    ]);
  }),
);

test(
  'KAFKA-14154: an ISR change that reaches a deposed controller goes on to its successor',
  scenario(async (stage, { a, b, controller }) => {
    const heals = [stage.cutOneWay('zookeeper', controller), stage.cutOneWay('zookeeper', a)];
    stage.cluster.world.zookeeper.writeByHand({ type: 'remove', path: '/controller' });
    await stage.until(() => stage.hasLogged(/^Took over/));
    const answer = proposeIsr(stage, [a, b]);
    await stage.cluster.sleep(50);
    expect(stage.state.isr).toHaveLength(3);
    for (const heal of heals) heal();
    expect(await answer).toMatchObject([{ errorCode: ErrorCode.NONE, isr: idsOf([a, b]) }]);
  }),
);
