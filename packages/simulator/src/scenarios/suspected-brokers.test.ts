// What a client is told that asks for Metadata between a leader's crash and the election.
import { MetadataApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

async function leaderOf(stage: Stage, witness: BrokerMachine, name: string): Promise<number> {
  const { topics } = await stage.clientOf(witness).sendToAny(MetadataApi, { topics: [{ name }] });
  return topics[0].partitions[0].leaderId;
}

const untilSuspicious = (stage: Stage, witness: BrokerMachine) =>
  stage.until(() => !stage.brokerOn(witness).suspectedBrokers.isEmpty);

/** Leaves time for a few requests before the election ends. */
function slowDownZooKeeper(stage: Stage, machines: readonly BrokerMachine[]): void {
  for (const machine of machines) stage.delay(machine, 'zookeeper', 10);
}

test(
  'the answer waits for the new leader, and one about other leaders does not',
  scenario(async (stage, { a, b, c, controller }) => {
    await stage.createTopic('other', [[b, c]]);
    slowDownZooKeeper(stage, [controller]);
    a.crash();
    await untilSuspicious(stage, c);
    expect(await leaderOf(stage, c, 'other')).toBe(b.brokerId);
    expect(stage.state.leader).toBe(a.brokerId);
    expect(await leaderOf(stage, c, TOPIC)).toBe(b.brokerId);
    await stage.until(() => !stage.brokerOn(c).metadataCache.broker(a.brokerId));
    expect(stage.brokerOn(c).suspectedBrokers.isEmpty).toBe(true);
  }),
);

test(
  'it also waits if the leader was the controller',
  scenario(async (stage, { a, b, c, controller }) => {
    await stage.createTopic('other', [[controller, b, c]]);
    slowDownZooKeeper(stage, [a, b, c]);
    controller.crash();
    await untilSuspicious(stage, c);
    expect(await leaderOf(stage, c, 'other')).toBe(b.brokerId);
  }),
);

test(
  'it names the old leader if no election comes',
  scenario(async (stage, { a, c, controller }) => {
    stage.cut(controller, ['zookeeper']);
    a.crash();
    await untilSuspicious(stage, c);
    expect(await leaderOf(stage, c, TOPIC)).toBe(a.brokerId);
    expect(stage.brokerOn(c).suspectedBrokers.isEmpty).toBe(true);
  }),
);
