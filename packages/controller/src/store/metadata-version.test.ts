import { silentLogger } from '@odradek/platform';
import { encodeMilestone, ZnodePath } from '@odradek/zookeeper';
import { expect, it } from 'vitest';
import { FakeCluster } from '../test-support/fake-cluster.ts';
import { writeFenced } from './fenced-write.ts';
import { establishMetadataVersion } from './metadata-version.ts';

const CLAIM = { brokerId: 1, controllerEpoch: 1, epochZnodeVersion: 0 };

async function openZooKeeper() {
  const { zookeeper } = await FakeCluster.start(0);
  for (const path of [ZnodePath.controllerEpoch, ZnodePath.metadataVersion]) await zookeeper.create(path, '');
  const rebuild = async (highestSeen: number) => {
    await zookeeper.multi([{ type: 'remove', path: ZnodePath.metadataVersion }]);
    return establishMetadataVersion(zookeeper, CLAIM, highestSeen, silentLogger);
  };
  return { zookeeper, rebuild };
}

it('uses no version twice when the controller was away for an earlier rebuild', async () => {
  const { rebuild } = await openZooKeeper();
  expect(await rebuild(15)).toBe(5015);
  expect(await rebuild(13)).toBe(10_015);
});

it('uses no version twice when the controller was away for more versions than the margin', async () => {
  const { zookeeper, rebuild } = await openZooKeeper();
  const step = { type: 'setData', path: ZnodePath.metadataVersion, data: '' } as const;
  await zookeeper.multi(new Array(5998).fill(step));
  for (const version of [5999, 6000, 6001])
    await writeFenced(zookeeper, CLAIM, version, `write-${version}`, [], () => '', []);
  expect(await rebuild(13)).toBe(11_000);
});

it.for(['{oops', encodeMilestone(-1), encodeMilestone(2 ** 31)])(
  'replaces the milestone %s',
  async (data) => {
    const { zookeeper, rebuild } = await openZooKeeper();
    await zookeeper.create(ZnodePath.format, '');
    await zookeeper.create(ZnodePath.milestone, data);
    expect(await rebuild(13)).toBe(5013);
    expect(await rebuild(13)).toBe(10_013);
  },
);
