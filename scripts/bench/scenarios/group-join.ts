import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfError } from '@odradek/client';
import {
  ConfigResourceType,
  DescribeConfigsApi,
  ErrorCode,
  FindCoordinatorApi,
  OffsetFetchApi,
} from '@odradek/protocol';
import { ConsumerGroup } from '../clients/consumer-group.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS } from '../systems.ts';

const MEMBERS = 100;
/** Two for each, once one more has joined. The newcomer's must first be given up by others. */
const PARTITIONS = 2 * (MEMBERS + 1);
const HEARTBEAT_INTERVAL_MS = 5000;
/** Kafka's defaults. It allows no shorter heartbeat interval unless its brokers are reconfigured. */
const EQUAL_INTERVALS = {
  'consumer.session.timeout.ms': 45_000,
  'consumer.heartbeat.interval.ms': HEARTBEAT_INTERVAL_MS,
  'consumer.assignment.interval.ms': 1000,
};

export const groupJoin = defineScenario({
  name: 'group-join',
  phase: 'steady',
  systems: AT_DEFAULTS,
  figures: {
    atDefaults: { title: "A member's join to a group of 100 (KIP-848)", unit: 'ms', ratio: { atMost: 0.25 } },
    atEqualIntervals: {
      title: "A member's join, at equal heartbeat and assignment intervals",
      unit: 'ms',
      ratio: { atMost: 1 },
    },
  },
  async run(stage, report) {
    const topic = stage.newName('shared');
    await stage.createTopic(topic, stage.spreadReplicas(PARTITIONS));
    await stage.untilLeadersServe(topic);
    const groups = [
      ['atDefaults', await newGroup(stage, topic, {})],
      ['atEqualIntervals', await newGroup(stage, topic, EQUAL_INTERVALS)],
    ] as const;
    try {
      // Members that have come at different times do not send their heartbeats in step.
      const delaysMs = Array.from({ length: MEMBERS }, () => Math.random() * HEARTBEAT_INTERVAL_MS);
      await Promise.all(groups.map(([, group]) => group.grow(delaysMs)));
      for (const [figure, group] of groups) {
        await sleep(EQUAL_INTERVALS['consumer.assignment.interval.ms'] * (1 + Math.random()));
        const startMs = performance.now();
        await group.grow([0]);
        report(figure, performance.now() - startMs);
      }
    } finally {
      for (const [, group] of groups) group.close();
    }
    await stage.deleteTopic(topic);
  },
});

async function newGroup(
  stage: Stage,
  topic: string,
  configs: Record<string, number>,
): Promise<ConsumerGroup> {
  const groupId = stage.newName('joined');
  const resource = { resourceType: ConfigResourceType.GROUP, resourceName: groupId };
  await stage.setConfigs(resource.resourceType, groupId, configs);

  const coordinator = await stage.until(`a coordinator that knows the configs of ${groupId}`, async () => {
    const [found] = (await stage.client.sendToAny(FindCoordinatorApi, { coordinatorKeys: [groupId] }))
      .coordinators;
    throwIfError(found, groupId);
    const { groups } = await stage.client.send(found.nodeId, OffsetFetchApi, {
      groups: [{ groupId, topics: null }],
    });
    const { results } = await stage.client.send(found.nodeId, DescribeConfigsApi, {
      resources: [{ ...resource, configurationKeys: null }],
    });
    const isKnown = Object.entries(configs).every(([name, value]) =>
      results[0]?.configs.some((it) => it.name === name && it.value === String(value)),
    );
    return groups[0]?.errorCode === ErrorCode.NONE && isKnown && found;
  });
  return new ConsumerGroup(stage, coordinator, groupId, topic, PARTITIONS);
}
