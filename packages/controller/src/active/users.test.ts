import { AlterEntities, AlterUsers, entityPath } from '@odradek/metadata';
import { silentLogger } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { loadImage } from '../store/image-loader.ts';
import { FakeCluster, until } from '../test-support/fake-cluster.ts';

const KEY = 'SCRAM-SHA-256';

async function alter(cluster: FakeCluster, users: [string, string | null][], onlyIfNoUsers = false) {
  const changes = users.map(([name, text]) => ({ name, entries: { [KEY]: text } }));
  return (await cluster.ask(AlterUsers, { changes, onlyIfNoUsers })).map(({ errorCode }) => errorCode);
}

function expectEverywhere(cluster: FakeCluster, users: [string, string][]) {
  const expected = new Map(users.map(([name, text]) => [entityPath('users', name), { [KEY]: text }]));
  return until(async () => {
    const stored = await loadImage(cluster.zookeeper, silentLogger);
    for (const image of [stored, ...cluster.live.map(({ cache }) => cache.snapshot())])
      expect(new Map(image.entities.map(({ path, config }) => [path, config]))).toEqual(expected);
  });
}

it('stores users of any name under /config/users, though the controller dies halfway', async () => {
  const cluster = await FakeCluster.start();
  const odd = ['..', '../../controller', '<default>', '__proto__', 'a b*~%41', '🐛'];
  const users = [...odd, ...Array.from({ length: 600 }, (_, index) => `u${index}`)].map((name) => [
    name,
    'x',
  ]);
  cluster.broker(1).faultOf = (operations) =>
    operations.some(({ path }) => path.endsWith('/u599')) ? 'crash' : undefined;
  expect(new Set(await alter(cluster, users))).toEqual(new Set([ErrorCode.NONE]));
  expect(cluster.broker(1).isDead).toBe(true);
  await expectEverywhere(cluster, users);
  expect(await cluster.zookeeper.getChildren('/config/users')).toEqual(
    expect.arrayContaining(['%2E%2E', '..%2F..%2Fcontroller', '%3Cdefault%3E', 'a%20b%2A%7E%2541']),
  );
});

it('creates first users only while there are none, and deletes only what is there', async () => {
  const cluster = await FakeCluster.start(2);
  await alter(cluster, [['ann', 'first']], true);
  await alter(
    cluster,
    [
      ['ann', 'second'],
      ['bob', 'second'],
    ],
    true,
  );
  await expectEverywhere(cluster, [['ann', 'first']]);
  expect(
    await alter(cluster, [
      ['ann', null],
      ['bob', null],
    ]),
  ).toEqual([ErrorCode.NONE, ErrorCode.RESOURCE_NOT_FOUND]);
  await expectEverywhere(cluster, []);
});

it("takes up a user that Kafka's tools wrote into ZooKeeper", async () => {
  const cluster = await FakeCluster.start(2);
  await cluster.zookeeper.multi([
    { type: 'create', path: '/config/users' },
    { type: 'create', path: '/config/users/a%40b', data: `{"version":1,"config":{"${KEY}":"x"}}` },
    {
      type: 'create',
      path: '/config/changes/config_change_1',
      data: '{"version":2,"entity_path":"users/a%40b"}',
    },
  ]);
  await expectEverywhere(cluster, [['a@b', 'x']]);
});

it("keeps quotas beside a user's credentials, and leaves no znode when both are gone", async () => {
  const cluster = await FakeCluster.start(2);
  const paths = [
    'users/ann',
    'users/ann/clients/<default>',
    'users/bob/clients/a',
    'clients/a',
    'ips/%3A%3A1',
  ];
  const setAll = (rate: string | null) =>
    cluster.ask(AlterEntities, { changes: paths.map((path) => ({ path, entries: { rate } })) });
  await alter(cluster, [['ann', 'x']]);
  await setAll('1');
  const { entities } = await loadImage(cluster.zookeeper, silentLogger);
  expect(Object.fromEntries(entities.map(({ path, config }) => [path, config]))).toEqual({
    ...Object.fromEntries(paths.map((path) => [path, { rate: '1' }])),
    'users/ann': { [KEY]: 'x', rate: '1' },
    'users/bob': {},
  });
  await setAll(null);
  await expectEverywhere(cluster, [['ann', 'x']]);
  expect(await cluster.zookeeper.getChildren('/config/users')).toEqual(['ann']);
  expect(await cluster.zookeeper.getChildren('/config/users/ann')).toEqual([]);
});
