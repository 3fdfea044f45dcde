import {
  ConsumerGroupHeartbeatApi,
  DeleteGroupsApi,
  IncrementalAlterConfigsApi,
  JoinGroupApi,
  OffsetCommitApi,
  ShareGroupDescribeApi,
  ShareGroupHeartbeatApi,
} from '@odradek/protocol';
import { eventually } from '../../../support/eventually.ts';
import { expect } from 'vitest';
import {
  askAsConsumers,
  configuring,
  joiningAsClassic,
  joiningAsConsumer,
  listing,
} from '../group-requests.ts';
import type { Script } from '../session.ts';

export const shareGroupMembers: Script = async (session) => {
  const groupId = 'porters';
  await session.send(
    IncrementalAlterConfigsApi,
    configuring(groupId, { 'share.assignment.interval.ms': '0' }),
  );
  await session.createTopic(groupId, [[1]]);
  const subscribedTopicNames = [groupId];
  const beat = (label: string, memberId: string, memberEpoch: number, fields = {}) =>
    session.ask(label, ShareGroupHeartbeatApi, { groupId, memberId, memberEpoch, ...fields });
  const describe = (label: string, id = groupId) =>
    session.ask(label, ShareGroupDescribeApi, { groupIds: [id], includeAuthorizedOperations: true });

  await beat('no group id', 'a', 0, { groupId: '', subscribedTopicNames });
  await beat('no member id', '', 0, { subscribedTopicNames });
  await beat('a blank rack', 'a', 0, { rackId: ' ', subscribedTopicNames });
  await beat('no topics', 'a', 0);
  await beat('an empty list of topics', 'a', 0, { subscribedTopicNames: [] });
  await beat('as a static member leaves', 'a', -2);
  await beat('an unknown group', 'a', 1);
  await beat('leaving an unknown group', 'a', -1);
  await describe('an unknown group');
  await describe('no group id', '');

  // A partition is assigned once its state is initialised, which takes one epoch more and an unknown time.
  let { memberEpoch: first } = await session.send(ShareGroupHeartbeatApi, {
    groupId,
    memberId: 'a',
    rackId: 'north',
    subscribedTopicNames,
  });
  await eventually(async () => {
    const reply = await session.send(ShareGroupHeartbeatApi, {
      groupId,
      memberId: 'a',
      memberEpoch: first,
      subscribedTopicNames,
    });
    first = reply.memberEpoch;
    expect(reply.assignment.topicPartitions).toHaveLength(1);
  });
  const sinceFirst = (answer) =>
    JSON.parse(JSON.stringify(answer), (field, value) =>
      field.endsWith('Epoch') && value > 0 ? value - first : value,
    );
  const step = (label: string, memberId: string, memberEpoch: number, fields = {}) =>
    session.ask(
      label,
      ShareGroupHeartbeatApi,
      { groupId, memberId, memberEpoch, ...fields },
      { view: sinceFirst },
    );
  const show = (label: string) =>
    session.ask(
      label,
      ShareGroupDescribeApi,
      { groupIds: [groupId], includeAuthorizedOperations: true },
      { view: sinceFirst },
    );
  await step('nothing new', 'a', first);
  await step('the second shares the partition', 'b', 0, { subscribedTopicNames });
  await show('before the first knows');
  await step('the first follows', 'a', first);
  await step('the epoch before', 'a', first);
  await step('a later epoch', 'a', first + 9);
  await step('an unknown member', 'c', first);
  await step('an unknown member leaves', 'c', -1);
  await step('joining again', 'a', 0, { subscribedTopicNames });
  await step('another topic', 'b', first + 1, { subscribedTopicNames: ['absent'] });
  await show('two members');
  await listing(session, 'a share group', groupId, { typesFilter: ['Share'] });

  const refuseOthers = async (label: string) => {
    await askAsConsumers(session, label, groupId, groupId, 'a');
    await session.ask(label, JoinGroupApi, joiningAsClassic(groupId));
    await session.ask(`joining ${label}`, ConsumerGroupHeartbeatApi, joiningAsConsumer(groupId, groupId));
  };
  await refuseOthers('a share group');
  await session.ask('a share group with members', DeleteGroupsApi, { groupsNames: [groupId] });
  for (const memberId of ['a', 'b']) await step(`${memberId} leaves`, memberId, -1);
  await show('empty');
  await listing(session, 'an empty share group', groupId);
  await refuseOthers('an empty share group');
  await session.ask('an empty share group', DeleteGroupsApi, { groupsNames: [groupId] });
  await describe('deleted');

  const topics = [{ name: groupId, partitions: [{ partitionIndex: 0 }] }];
  await session.send(OffsetCommitApi, { groupId: 'porters-offsets', topics });
  await beat('a group with offsets', 'a', 0, { groupId: 'porters-offsets', subscribedTopicNames });
  await describe('a group with offsets', 'porters-offsets');
};
