import { expect, test } from 'vitest';
import { ManualClock, seededRandom } from '@odradek/platform';
import { ZnodeStore } from './znode-store.ts';

function setUp() {
  const clock = new ManualClock();
  const store = new ZnodeStore({ clock, random: seededRandom(1) });
  const events: string[] = [];
  const watcher = ({ type, path }) => void events.push(`${type} ${path}`);
  return { clock, store, id: store.openSession(1000).id, events, watcher };
}

test('a refused multi leaves no trace', () => {
  const { store, id, events, watcher } = setUp();
  store.write(id, [
    { type: 'create', path: '/a' },
    { type: 'create', path: '/mine', ephemeral: true },
  ]);
  store.watches.add('children', '/', watcher);
  const before = new Map(store.snapshot().znodes);
  expect(() =>
    store.write(id, [
      { type: 'create', path: '/a/', sequential: true, ephemeral: true },
      { type: 'remove', path: '/mine' },
      { type: 'setData', path: '/a', data: 'x' },
      { type: 'check', path: '/a', version: 0 },
    ]),
  ).toThrow(expect.objectContaining({ code: 'BAD_VERSION', operationIndex: 3 }));
  expect(new Map(store.snapshot().znodes)).toEqual(before);
  expect([store.tree.children('/a'), store.tree.ephemeralsOf(id), events]).toEqual([[], ['/mine'], []]);
});

test('a session is overdue one timeout after it was last heard, and takes its ephemerals along', async () => {
  const { clock, store, id, events, watcher } = setUp();
  store.write(id, [{ type: 'create', path: '/mine', ephemeral: true }]);
  store.watches.add('data', '/mine', watcher);
  store.watches.add('children', '/mine', watcher);
  store.watches.add('children', '/', watcher);
  await clock.advance(500);
  store.touchSession(id);
  await clock.advance(999);
  expect(store.overdueSessions()).toEqual([]);
  await clock.advance(1);
  expect(store.overdueSessions()).toEqual([id]);

  store.closeSession(id);
  expect(events).toEqual(['deleted /mine', 'childrenChanged /']);
  expect(() => store.write(id, [])).toThrow('SESSION_EXPIRED');
});

test('a watcher that has left hears nothing', () => {
  const { store, id, events, watcher } = setUp();
  store.watches.add('data', '/a', watcher);
  store.watches.removeAll(watcher);
  store.write(id, [{ type: 'create', path: '/a' }]);
  expect(events).toEqual([]);
});

test.each(['/', '/zookeeper/quota'])('%s cannot be removed', (path) => {
  const { store, id } = setUp();
  expect(() => store.write(id, [{ type: 'remove', path }])).toThrow('BAD_ARGUMENTS');
});
