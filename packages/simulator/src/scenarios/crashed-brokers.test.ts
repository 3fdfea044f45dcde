// What clients are told of a broker that has gone.
import {
  CreateTopicsApi,
  DescribeClusterApi,
  ErrorCode,
  FindCoordinatorApi,
  MetadataApi,
} from '@odradek/protocol';
import { expect, test } from 'vitest';
import { scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

const LISTED_FOR_MS = 9000;

async function timesListed(stage: Stage, witness: BrokerMachine, { brokerId }: BrokerMachine) {
  const client = stage.clientOf(witness);
  const metadata = await client.sendToAny(MetadataApi, { topics: [] });
  const description = await client.sendToAny(DescribeClusterApi, {});
  const ids = metadata.brokers.map(({ nodeId }) => nodeId);
  expect(description.brokers.map((broker) => broker.brokerId)).toEqual(ids);
  return ids.filter((id) => id === brokerId).length;
}

const untilGone = (stage: Stage, witness: BrokerMachine, { brokerId }: BrokerMachine) =>
  stage.until(() => !stage.brokerOn(witness).metadataCache.broker(brokerId));

test(
  'a crashed controller stays listed for 9 s, and our own client is spared it',
  scenario(async (stage, { a, controller }) => {
    controller.crash();
    await untilGone(stage, a, controller);
    expect(await timesListed(stage, a, controller)).toBe(1);
    const { brokers, controllerId } = await stage.clientOf(a).metadata([]);
    expect([...brokers.map(({ nodeId }) => nodeId), controllerId]).not.toContain(controller.brokerId);
    await stage.cluster.sleep(LISTED_FOR_MS - 500);
    expect(await timesListed(stage, a, controller)).toBe(1);
    await stage.cluster.sleep(500);
    expect(await timesListed(stage, a, controller)).toBe(0);
  }),
);

test(
  'a crashed broker has no role while it is listed, and is listed once when it returns',
  scenario(async (stage, { a, b }) => {
    a.crash();
    await untilGone(stage, b, a);
    const client = stage.clientOf(b);
    const { topics } = await client.sendToAny(MetadataApi, { topics: [{ name: TOPIC }] });
    const [partition] = topics[0].partitions;
    expect(partition).toMatchObject({ leaderId: b.brokerId, offlineReplicas: [a.brokerId] });
    expect(partition.isrNodes).not.toContain(a.brokerId);
    const wide = { name: 'wide', numPartitions: 1, replicationFactor: 4 };
    const creation = await client.sendToAny(CreateTopicsApi, { topics: [wide], timeoutMs: 1000 });
    expect(creation.topics[0].errorCode).toBe(ErrorCode.INVALID_REPLICATION_FACTOR);
    const [found] = (await client.sendToAny(FindCoordinatorApi, { coordinatorKeys: ['g'] })).coordinators;
    expect(found.errorCode).toBe(ErrorCode.NONE);
    expect(found.nodeId).not.toBe(a.brokerId);
    expect(await timesListed(stage, b, a)).toBe(1);

    await stage.heal();
    expect(await timesListed(stage, b, a)).toBe(1);
  }),
);

test(
  'a broker that is stopped leaves the list at once',
  scenario(async (stage, { a, b }) => {
    void a.stop();
    await untilGone(stage, b, a);
    expect(await timesListed(stage, b, a)).toBe(0);
  }),
);

test(
  'a paused broker leaves the list soon after its session ends',
  scenario(async (stage, { a, b }) => {
    stage.pause(a);
    await untilGone(stage, b, a);
    await stage.cluster.sleep(1500);
    expect(await timesListed(stage, b, a)).toBe(0);
  }),
);

test(
  'with eviction off, a crashed broker leaves the list with its session',
  scenario(
    async (stage, { a, b }) => {
      a.crash();
      await untilGone(stage, b, a);
      expect(await timesListed(stage, b, a)).toBe(0);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);
