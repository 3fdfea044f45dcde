import { OFFSETS_TOPIC } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { committedOffsets, connectClient, describeGroup } from '../../support/groups.ts';
import { RawMember, TOPIC } from './raw-member.ts';

let cluster;
const clients = [];

const connect = () => clients[clients.push(connectClient(cluster)) - 1];

beforeAll(async () => {
  cluster = await startTestCluster({
    brokers: 1,
    topics: [{ name: TOPIC, partitions: 2 }],
    overrides: {
      'offsets.topic.num.partitions': 1,
      'offsets.topic.segment.bytes': 16_384,
      'log.cleaner.backoff.ms': 50,
    },
  });
});

afterAll(() => clients.forEach((client) => client.close()));

it('is compacted, and a restarted broker loads the groups from what is left', async () => {
  const admin = connect();
  const member = await new RawMember(cluster, 'busy').found();
  const commitCount = 200;
  for (let offset = 1; offset <= commitCount; offset++) {
    expect(await member.commit(offset, { committedMetadata: 'x'.repeat(1000) })).toBe(ErrorCode.NONE);
  }
  await eventually(async () => {
    let recordCount = 0;
    for (let offset = 0; offset <= commitCount;) {
      const { records, nextOffset } = await admin.fetch(OFFSETS_TOPIC, 0, offset);
      recordCount += records.length;
      offset = nextOffset;
    }
    expect(recordCount).toBeLessThan(commitCount / 4);
  });
  const before = await describeGroup(admin, 'busy');

  await cluster.broker(1).kill();
  await cluster.broker(1).start();
  await eventually(async () => expect(await describeGroup(admin, 'busy')).toEqual(before));
  expect(await committedOffsets(admin, 'busy', TOPIC, [0, 1])).toEqual([commitCount, -1]);
});

it('gains replicas as brokers arrive, so that its groups outlive the first broker', async () => {
  expect(await new RawMember(cluster, 'early').commit(5)).toBe(ErrorCode.NONE);
  await cluster.addBroker();
  await cluster.addBroker();
  const admin = connect();
  await eventually(async () => {
    const [{ partitions }] = (await admin.metadata([OFFSETS_TOPIC])).topics;
    expect(partitions[0].isrNodes.toSorted()).toEqual([1, 2, 3]);
  });

  await cluster.broker(1).kill();
  await eventually(async () => expect(await committedOffsets(admin, 'early', TOPIC, [0])).toEqual([5]));
});
