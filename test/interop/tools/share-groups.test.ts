import { Group } from '@odradek/client';
import { ShareGroupHeartbeatApi } from '@odradek/protocol';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connectClient } from '../../support/groups.ts';
import { lacks } from '../../support/requirements.ts';
import { numbers, useCluster } from './harness.ts';

describe.skipIf(lacks('java', 'kcat'))("Kafka's tools for share groups", () => {
  const { cluster, tool, produce } = useCluster({
    brokers: 1,
    zookeeper: 'embedded',
    topics: [{ name: 'jobs', partitions: 1 }],
  });
  const groups = (flags: string) => tool('share-groups', flags);

  it('reset, consume, describe and delete a group', async () => {
    await produce('jobs', numbers(10));
    expect(await groups('--reset-offsets --group workers --topic jobs --to-earliest --execute')).toMatch(
      /workers jobs 0 0/,
    );
    const consumed = await tool('console-share-consumer', '--topic jobs --group workers --max-messages 10');
    expect(consumed.trim().split('\n').map(Number)).toEqual(numbers(10));

    await produce('jobs', numbers(3));
    const [listed, described] = await Promise.all([
      groups('--list --state'),
      groups('--describe --group workers'),
    ]);
    expect(listed).toMatch(/workers Empty/);
    expect(described).toMatch(/workers jobs 0 10 3/);

    const client = connectClient(cluster());
    onTestFinished(() => client.close());
    const group = new Group(client, 'workers');
    const joining = { groupId: group.id, memberId: 'porter', subscribedTopicNames: ['jobs'] };
    group.check(await group.ask(ShareGroupHeartbeatApi, joining, (it) => it));
    expect(await groups('--describe --group workers --members')).toMatch(/workers porter .* 1 jobs:0/);
    await group.removeMembers();

    expect(await groups('--delete-offsets --group workers --topic jobs')).toMatch(/jobs Successful/);
    expect(await groups('--delete --group workers')).toMatch(/was successful/);
  });
});
