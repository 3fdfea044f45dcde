import { expect, it } from 'vitest';
import {
  CreateTopicsApi,
  DeleteGroupsApi,
  FetchApi,
  OffsetFetchApi,
  ProduceApi,
  ShareGroupHeartbeatApi,
  StreamsGroupHeartbeatApi,
} from '../apis/index.ts';
import { joinMessages, splitMessage } from './resources.ts';

it.each([
  [ProduceApi, 9, ['partition', 'topic', 'transactionalId']],
  [FetchApi, 12, ['partition', 'topic']],
  [FetchApi, 13, ['partition', 'topicId']],
  [OffsetFetchApi, 8, ['group', 'partition', 'topic']],
  [CreateTopicsApi, 7, ['topic']],
  [DeleteGroupsApi, 2, ['group']],
  [ShareGroupHeartbeatApi, 1, ['group', 'topic']],
  [StreamsGroupHeartbeatApi, 1, ['group']],
])('finds what a request names: $name %#', (api, version, kinds) => {
  expect([...api.request.layout(version).kinds].sort()).toEqual(kinds);
});

it('splits a request by partition, knowing what encloses each, and joins the halves again', () => {
  const layout = OffsetFetchApi.request.layout(8);
  const topics = (...partitionIndexes) => [{ name: 'orders', partitionIndexes }];
  const [billing, audit] = [
    { groupId: 'billing', topics: topics(0, 1) },
    { groupId: 'audit', topics: null },
  ];
  const { picked, rest } = splitMessage(
    layout,
    { groups: [billing, audit], requireStable: true },
    'partition',
    ({ group, topic, partition }) => `${group} ${topic} ${partition}` === 'billing orders 1',
  );
  expect(picked).toEqual({ groups: [{ groupId: 'billing', topics: topics(1) }], requireStable: true });
  expect(rest).toEqual({ groups: [{ groupId: 'billing', topics: topics(0) }, audit], requireStable: true });
  expect(joinMessages(layout, rest, picked)).toEqual({ groups: [billing, audit], requireStable: true });
});
