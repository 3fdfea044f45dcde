import { CreateAcls, DeleteAcls, patternKey } from '@odradek/metadata';
import { silentLogger } from '@odradek/platform';
import { expect, it } from 'vitest';
import { loadAcls } from '../store/acl-store.ts';
import { FakeCluster, until } from '../test-support/fake-cluster.ts';

const acl = (resourceName, patternType = 'Literal') => ({
  resourceType: 'Group',
  patternType,
  resourceName,
  principal: 'User:alice',
  host: '*',
  operation: 'Read',
  permissionType: 'Allow',
});

async function expectEverywhere(cluster: FakeCluster, acls) {
  const expected = acls.map(patternKey).sort();
  expect((await loadAcls(cluster.zookeeper, silentLogger)).map(patternKey).sort()).toEqual(expected);
  await until(() => {
    for (const { cache } of cluster.live) expect(cache.acls.all().map(patternKey).sort()).toEqual(expected);
  });
}

it('stores ACLs that span several multis, though the controller dies halfway', async () => {
  const cluster = await FakeCluster.start();
  const acls = [
    acl('../../controller'),
    acl('..', 'Prefixed'),
    ...Array.from({ length: 700 }, (_, index) => acl(`g${index}`)),
  ];
  cluster.broker(1).faultOf = (operations) =>
    operations.some(({ path }) => path.endsWith('/g0')) ? 'crash' : undefined;
  const outcomes = await cluster.ask(CreateAcls, { acls });
  expect(cluster.broker(1).isDead).toBe(true);
  expect(outcomes.filter(({ errorCode }) => errorCode === 0)).toHaveLength(acls.length);
  await expectEverywhere(cluster, acls);

  await cluster.ask(DeleteAcls, { filters: [{ ...acl(null), patternType: 'Any' }] });
  await expectEverywhere(cluster, []);
  await cluster.ask(CreateAcls, { acls: [acl('again')] });
  await expectEverywhere(cluster, [acl('again')]);
});

it('takes a damaged znode to deny everything', async () => {
  const cluster = await FakeCluster.start(1);
  await cluster.ask(CreateAcls, { acls: [acl('g')] });
  await cluster.zookeeper.setData('/kafka-acl/Group/g', '{"version":1,"acls":[');
  const [{ entries }] = await loadAcls(cluster.zookeeper, silentLogger);
  expect(entries).toEqual([{ principal: 'User:*', host: '*', operation: 'All', permissionType: 'Deny' }]);
});
