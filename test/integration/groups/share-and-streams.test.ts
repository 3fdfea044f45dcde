import { Group } from '@odradek/client';
import { ShareAcknowledgeApi, ShareFetchApi, ShareGroupHeartbeatApi } from '@odradek/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { connectClient } from '../../support/groups.ts';
import { startThread, wordCountTopology } from '../../support/streams.ts';
import { useCommandLine } from '../admin-cli/support.ts';

const { cluster, succeed, output, fail } = useCommandLine({
  brokers: 1,
  topics: [
    { name: 'words', partitions: 2 },
    { name: 'jobs', partitions: 1 },
  ],
  overrides: { 'group.streams.session.timeout.ms': 60_000, 'group.share.session.timeout.ms': 60_000 },
  zookeeper: 'embedded',
});

function connect() {
  const client = connectClient(cluster());
  onTestFinished(() => client.close());
  return client;
}

const joinForJobs = (group: Group, memberId: string) =>
  eventually(async () => {
    const request = { groupId: group.id, memberId, subscribedTopicNames: ['jobs'] };
    const { assignment } = await group.ask(ShareGroupHeartbeatApi, request, (it) => it);
    expect(assignment.topicPartitions).toHaveLength(1);
  });

test('a streams group is described, waited for and emptied', async () => {
  const client = connect();
  await succeed('configs --alter --group count --add-config streams.num.standby.replicas=1');
  await cluster().produce('words', [{ partition: 0, value: 'word' }]);
  const threads = await Promise.all(
    ['a', 'b'].map((id) => startThread(client, 'count', id, wordCountTopology('words'))),
  );
  await eventually(async () => {
    for (const thread of threads) await thread.beat();
    expect((await new Group(client, 'count').describe()).groupState).toBe('Stable');
  });

  const { members } = await cluster().waitForGroup('count', { stable: true, members: 2, lag: 1 });
  const first = members.find(({ tasks }) => tasks.active.includes('0_0'));
  expect(first.tasks).toEqual({ active: ['0_0', '1_0'], standby: ['1_1'] });
  expect(first.partitions).toEqual(['words', 'words-repartition'].map((topic) => ({ topic, partition: 0 })));
  await threads[0].commit('words', 1);
  await cluster().waitForGroup('count', { lag: 0 });
  const described = await output('groups --describe --group count --members');
  expect(described).toContain('It uses the streams protocol, with the sticky assignor.');
  expect(described).toMatch(/0_0, ?1_0 +1_1/);
  expect(await output('groups --list --type streams')).toMatch(/count +streams/);

  await new Group(client, 'count').removeMembers();
  await succeed('groups --delete --group count');
});

test('a streams group that lacks its source says so, and its joins are struck and traced by topic', async () => {
  const client = connect();
  const aim = { api: 'StreamsGroupHeartbeat', group: 'lost', topic: 'absent' };
  await cluster().inject({ ...aim, action: 'error', error: 'GROUP_MAX_SIZE_REACHED' });
  const start = () => startThread(client, 'lost', 'a', wordCountTopology('absent'));
  await expect(start()).rejects.toThrow('GROUP_MAX_SIZE_REACHED');
  await start();
  expect(await cluster().requests({ ...aim, error: 'GROUP_MAX_SIZE_REACHED' })).toMatchObject([
    { groups: ['lost'], partitions: [] },
  ]);
  expect(await output('groups --describe --group lost')).toMatch(
    /is NotReady.*A topic of its topology is missing/s,
  );
});

test('a share group is described, waited for and emptied', async () => {
  const group = new Group(connect(), 'workers');
  const joining = { groupId: group.id, memberId: 'a', subscribedTopicNames: ['jobs'] };
  await group.ask(ShareGroupHeartbeatApi, joining, (it) => it);
  expect(await cluster().waitForGroup('workers', { stable: false })).toMatchObject({
    state: 'Stable',
    members: [{ partitions: [] }],
  });
  for (const memberId of ['a', 'b']) await joinForJobs(group, memberId);
  const { members } = await cluster().waitForGroup('workers', { stable: true, members: 2 });
  for (const { partitions } of members) expect(partitions).toEqual([{ topic: 'jobs', partition: 0 }]);
  expect(await output('groups --describe --group workers')).toContain(
    'It uses the share protocol, with the simple assignor.',
  );
  await group.removeMembers();
  await cluster().waitForGroup('workers', { members: 0 });
});

test("a share group's lag counts its unfinished records, and it is rewound like any other", async () => {
  const client = connect();
  const [groupId, memberId] = ['rewound', 'a'];
  const group = new Group(client, groupId);
  await cluster().produce('jobs', ['a', 'b', 'c', 'd']);
  await joinForJobs(group, memberId);
  await group.removeMembers();
  await succeed(`groups --reset-offsets --group ${groupId} --topic jobs --to-offset 1 --execute`);
  expect(await cluster().waitForGroup(groupId, { lag: 3 })).toMatchObject({ lag: 3 });

  const [{ topicId }] = (await client.metadata(['jobs'])).topics;
  const send = (api, shareSessionEpoch: number, acknowledgementBatches = []) =>
    client.send(1, api, {
      groupId,
      memberId,
      shareSessionEpoch,
      maxRecords: 10,
      batchSize: 10,
      maxWaitMs: 500,
      topics: [{ topicId, partitions: [{ acknowledgementBatches }] }],
    });
  await eventually(async () =>
    expect((await send(ShareFetchApi, 0)).responses[0].partitions[0].acquiredRecords).not.toEqual([]),
  );
  await send(ShareAcknowledgeApi, 1, [{ firstOffset: 2, lastOffset: 3, acknowledgeTypes: [1] }]);
  expect(await cluster().waitForGroup(groupId, { lag: 1 })).toMatchObject({
    offsets: [{ committedOffset: 1, endOffset: 4, lag: 1 }],
  });
  expect(await output(`groups --describe --group ${groupId}`)).toMatch(
    /a lag of 1\..*START-OFFSET.*jobs +0 +1 +4 +1/s,
  );

  await fail(`groups --delete-offsets --group ${groupId} --topic jobs:0`, 2, 'only forget whole topics');
  await succeed(`groups --delete-offsets --group ${groupId} --topic jobs`);
  expect((await cluster().waitForGroup(groupId, { members: 0 })).offsets).toEqual([]);
});
