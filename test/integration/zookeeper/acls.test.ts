import { describe, expect, test } from 'vitest';
import {
  isOpenToAnyone,
  newClusterOperations,
  secureZnodes,
  unsecureZnodes,
  ZnodePath,
} from '@odradek/zookeeper';
import { eventually } from '../../support/eventually.ts';
import { lacks } from '../../support/requirements.ts';
import { connect, proxyTo, sharedZooKeeper } from './support.ts';

const credentials = { username: 'brokers', password: 'with:colon é' };
const NO_AUTH = { code: 'NO_AUTH' };
const USER = '/config/users/alice';
const CLUSTER = [
  ...newClusterOperations('id'),
  ...[ZnodePath.secret, '/config/users', USER].map((path) => ({ type: 'create', path, data: 'hidden' })),
  { type: 'create', path: ZnodePath.controller, ephemeral: true },
];

async function expectSecured(stranger) {
  expect(String((await stranger.getData(ZnodePath.controllerEpoch)).data)).toBe('0');
  // The password's hash is hidden too.
  expect((await stranger.getAcl('/')).map(({ id }) => id)).toEqual(['brokers:x', 'anyone']);
  for (const attempt of [
    () => stranger.getData(ZnodePath.secret),
    () => stranger.getData(USER),
    () => stranger.getChildren('/config/users'),
    () => stranger.setData(ZnodePath.controllerEpoch, '9'),
    () => stranger.create(ZnodePath.broker(9)),
    () => stranger.remove(ZnodePath.controller),
    () => unsecureZnodes(stranger),
  ]) {
    await expect(attempt(), String(attempt)).rejects.toMatchObject(NO_AUTH);
  }
}

describe.for(['embedded', 'local'])('ACLs in the %s ZooKeeper', (kind) => {
  describe.skipIf(kind === 'local' && lacks('zookeeper'))('on our znodes', () => {
    const server = sharedZooKeeper(kind);

    test('keep others from writing and from secrets, from the multi that founds a cluster on', async (context) => {
      const address = `${server().connectString}/shared/new`;
      const owner = await connect(context, address, { credentials, setsAcls: true });
      await owner.multi(CLUSTER);
      await expectSecured(await connect(context, address));
      await expectSecured(
        await connect(context, address, { credentials: { ...credentials, password: 'guess' } }),
      );
      await connect(context, `${server().connectString}/shared/neighbour`);
    });

    test('admit a client again after a reconnection, even for what it queued meanwhile', async (context) => {
      const proxy = await proxyTo(context, server());
      const owner = await connect(context, `127.0.0.1:${proxy.port}/reconnected`, {
        credentials,
        setsAcls: true,
      });
      await owner.multi(CLUSTER);
      for (const count of [2, 3]) {
        proxy.cut();
        expect(String((await owner.getData(USER))?.data)).toBe('hidden');
        await eventually(() => expect(owner.connectionCount).toBe(count));
        await owner.setData(USER, 'hidden');
      }
    });

    test('can be put on an open cluster, and taken off', async (context) => {
      const address = `${server().connectString}/existing`;
      const stranger = await connect(context, address);
      await stranger.multi([...CLUSTER, { type: 'create', path: '/foreign' }]);
      const owner = await connect(context, address, { credentials });
      expect(await isOpenToAnyone(owner, '/')).toBe(true);

      expect(await secureZnodes(owner)).toBe(CLUSTER.length + 1);
      await expectSecured(stranger);
      expect([await isOpenToAnyone(owner, '/'), await isOpenToAnyone(owner, '/foreign')]).toEqual([
        false,
        true,
      ]);

      await unsecureZnodes(owner);
      expect(String((await stranger.getData(USER))?.data)).toBe('hidden');
      await stranger.remove(ZnodePath.controller);
    });
  });
});
