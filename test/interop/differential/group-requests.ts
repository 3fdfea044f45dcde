import * as protocol from '@odradek/protocol';
import type { Session } from './session.ts';

export const configuring = (
  resourceName: string,
  configs: Record<string, string | null>,
  configOperation = 0,
) => ({
  resources: [
    {
      resourceType: protocol.ConfigResourceType.GROUP,
      resourceName,
      configs: Object.entries(configs).map(([name, value]) => ({ name, value, configOperation })),
    },
  ],
});

export function listing(session: Session, label: string, groupId: string, request = {}) {
  return session.ask(label, protocol.ListGroupsApi, request, {
    view: ({ groups }) => ({ groups: groups.filter((group) => group.groupId === groupId) }),
  });
}

/** Asks all that is meant for classic and consumer groups, and may change nothing, of a group of another type. */
export async function askAsConsumers(
  session: Session,
  label: string,
  groupId: string,
  name: string,
  memberId: string,
) {
  const ask = (api: protocol.Api, request: object) => session.ask(label, api, { groupId, ...request });
  const member = { memberId, generationId: 1 };
  const topics = [{ name, partitions: [{ partitionIndex: 0, committedOffset: 1 }] }];
  await ask(protocol.SyncGroupApi, { ...member, protocolType: 'consumer', protocolName: 'range' });
  await ask(protocol.HeartbeatApi, member);
  await ask(protocol.LeaveGroupApi, { members: [member] });
  await ask(protocol.ConsumerGroupHeartbeatApi, { memberId, memberEpoch: 1 });
  await ask(protocol.OffsetCommitApi, { topics });
  await ask(protocol.OffsetFetchApi, { groups: [{ groupId, topics: [{ name, partitionIndexes: [0] }] }] });
  await ask(protocol.OffsetDeleteApi, { topics });
  await ask(protocol.DescribeGroupsApi, { groups: [groupId] });
  await ask(protocol.ConsumerGroupDescribeApi, { groupIds: [groupId] });
}

export const joiningAsClassic = (groupId: string) => ({
  groupId,
  sessionTimeoutMs: 30_000,
  rebalanceTimeoutMs: 30_000,
  protocolType: 'consumer',
  protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
});

export const joiningAsConsumer = (groupId: string, topic: string) => ({
  groupId,
  memberId: 'consumer',
  rebalanceTimeoutMs: 60_000,
  subscribedTopicNames: [topic],
  topicPartitions: [],
});
