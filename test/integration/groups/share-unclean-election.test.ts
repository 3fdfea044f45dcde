import { groupFor } from '@odradek/client';
import type { Broker } from '@odradek/cluster';
import { AcknowledgeType, ShareAcknowledgeApi, ShareFetchApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  controllerFirst,
  createOn,
  logOf,
  metadataOf,
  untilPartition,
  withClient,
  write,
} from '../controller/support.ts';

const [groupId, topic] = ['workers', 'jobs'];
const overrides = {
  'min.insync.replicas': 1,
  'unclean.leader.election.enable': true,
  'offsets.topic.num.partitions': 1,
  'share.coordinator.state.topic.num.partitions': 1,
};

/** Accepts all that one fetch gets, and gives its ranges. */
function drain(leader: Broker, topicId: string) {
  return withClient(leader, async (client) => {
    const request = (shareSessionEpoch: number, acknowledgementBatches = []) => ({
      groupId,
      memberId: 'a',
      shareSessionEpoch,
      topics: [{ topicId, partitions: [{ acknowledgementBatches }] }],
    });
    const limits = { maxRecords: 10, batchSize: 10, maxWaitMs: 2000 };
    const ranges = await eventually(async () => {
      const { responses } = await client.send(leader.id, ShareFetchApi, { ...request(0), ...limits });
      const { acquiredRecords } = responses[0].partitions[0];
      expect(acquiredRecords).not.toEqual([]);
      return acquiredRecords;
    });
    const accepted = ranges.map((range) => ({ ...range, acknowledgeTypes: [AcknowledgeType.ACCEPT] }));
    const { responses } = await client.send(leader.id, ShareAcknowledgeApi, request(-1, accepted));
    expect(responses[0].partitions[0].errorCode).toBe(0);
    return ranges;
  });
}

test('a share group gets the records that take the offsets of accepted ones after an unclean election', async () => {
  const cluster = await startTestCluster({ overrides, zookeeper: 'embedded' });
  const [controller, leader, stale] = await controllerFirst(cluster);
  await createOn([leader, stale], topic);
  const [{ topicId }] = (await metadataOf(leader, [topic])).topics;
  await withClient(controller, (client) =>
    eventually(() =>
      groupFor(client, { groupId, groupType: 'share' }).commit([{ topic, partition: 0, offset: 0 }]),
    ),
  );
  await cluster.waitUntilHealthy();
  await write(leader, topic, ['kept']);
  await stale.kill();
  await write(leader, topic, ['lost', 'lost too']);
  expect(await drain(leader, topicId)).toEqual([{ firstOffset: 0, lastOffset: 2, deliveryCount: 1 }]);

  await leader.kill();
  await stale.start();
  await untilPartition(stale, topic, { leaderId: stale.id });
  await write(stale, topic, ['a', 'b', 'c']);
  expect(await drain(stale, topicId)).toEqual([{ firstOffset: 1, lastOffset: 3, deliveryCount: 1 }]);
  await eventually(() => expect(logOf(stale)).toContain('has lost records that the share group had seen'));
});
