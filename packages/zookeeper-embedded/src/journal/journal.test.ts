import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { DiskError, nodeClock, nodeDisk, nodeRandom } from '@odradek/platform';
import { Permission } from '@odradek/zookeeper';
import { Journal } from './journal.ts';

function setUp(disk = nodeDisk) {
  const directory = mkdtempSync(join(tmpdir(), 'odradek-journal-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const failures: Error[] = [];
  const report = (error) => failures.push(error);
  const options = {
    directory,
    minCompactionBytes: 2000,
    onStored() {},
    onStalled: report,
    onFailure: report,
  };
  const open = () => new Journal({ clock: nodeClock, random: nodeRandom, disk }, options);
  return { open, failures, path: join(directory, 'journal') };
}

async function writeZnodes(journal: Journal, paths: string[]) {
  // Or they would be part of a new journal's snapshot.
  while (journal.storedZxid < 0) await nextTurn();
  const { id } = journal.store.openSession(1000);
  for (const path of paths) journal.store.write(id, [{ type: 'create', path, data: 'data' }]);
  await journal.close();
}

test.skipIf(process.platform === 'win32')('is for its owner alone to read', async () => {
  const { open, path } = setUp();
  await writeZnodes(open(), ['/secret']);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('stays small under writes that go on during compaction, and restores everything', async () => {
  const { open, path, failures } = setUp();
  const journal = open();
  const { store } = journal;
  const { id } = store.openSession(1000);
  store.write(id, [
    { type: 'create', path: '/data', data: Buffer.from([0, 255, 10]) },
    { type: 'create', path: '/none', ephemeral: true },
    { type: 'create', path: '/empty', data: '' },
  ]);
  for (let round = 0; round < 1000; round++) {
    const [created] = store.write(id, [{ type: 'create', path: '/data/', sequential: true }]);
    store.write(id, [{ type: 'remove', path: created.path }]);
    await nextTurn();
  }
  await journal.close();
  expect(failures).toEqual([]);
  expect(statSync(path).size).toBeLessThan(5000);

  const reopened = open();
  expect(reopened.store.snapshot()).toEqual(store.snapshot());
  await reopened.close();
});

test('opens a journal of version 1 whole, and keeps the ACLs that are then set', async () => {
  const { open, path } = setUp();
  const fixture = new URL('fixtures/journal-1', import.meta.url);
  copyFileSync(fixture, path);
  const journal = open();
  const { store } = journal;
  expect(readFileSync(path, 'utf8')).toBe(readFileSync(fixture, 'utf8').replace('journal 1', 'journal 2'));
  expect(JSON.parse(String(store.tree.data('/brokers/topics/orders'))).partitions).toEqual({ 0: [1] });
  expect(store.tree.data('/odradek/secret')).toHaveLength(43);

  const acl = [{ permissions: Permission.ALL, scheme: 'digest', id: 'me:hash' }];
  const { id } = store.openSession(1000);
  store.write(id, [{ type: 'setAcl', path: '/odradek/secret', acl }]);
  store.write(id, [{ type: 'create', path: '/odradek/secret/child', acl }], ['me:hash']);
  await journal.close();

  const reopened = open();
  expect(reopened.store.snapshot()).toEqual(store.snapshot());
  expect(() => reopened.store.write(id, [{ type: 'remove', path: '/odradek/secret/child' }])).toThrow(
    'NO_AUTH',
  );
  await reopened.close();
});

test('cuts a last entry that is torn at any byte, and carries on after it', async () => {
  const { open, path } = setUp();
  await writeZnodes(open(), ['/whole', '/torn']);
  const bytes = readFileSync(path);
  for (let length = bytes.lastIndexOf('\n', -2) + 1; length < bytes.length; length += 13) {
    writeFileSync(path, bytes.subarray(0, length));
    await writeZnodes(open(), ['/later']);
    const journal = open();
    expect(journal.store.tree.children('/')).toEqual(['zookeeper', 'whole', 'later']);
    await journal.close();
  }
});

test.each([
  ['damage before the end', '/first', '/fxrst', 'is damaged at byte'],
  ['a damaged snapshot', 'quota', 'quxta', 'is damaged at byte 28'],
  ['another kind of file', 'odradek', 'other', 'is damaged at byte 0'],
  ['a newer format', 'journal 2', 'journal 3', 'has format 3'],
])('refuses %s, and leaves it as it is', async (_name, from, to, message) => {
  const { open, path } = setUp();
  await writeZnodes(open(), ['/first', '/second']);
  const text = readFileSync(path, 'utf8').replace(from, to);
  writeFileSync(path, text);
  expect(open).toThrow(message);
  expect(readFileSync(path, 'utf8')).toBe(text);
});

test('goes on appending when there is no room for a snapshot', async () => {
  const disk = { ...nodeDisk };
  const { open, failures, path } = setUp(disk);
  await writeZnodes(open(), []);
  disk.writeFile = (temporaryPath) => {
    nodeDisk.writeFile(temporaryPath, 'part of it');
    throw new DiskError('ENOSPC', 'no space left on device');
  };
  const paths = Array.from({ length: 50 }, (_, index) => `/znode-${index}`);
  await writeZnodes(open(), paths);
  await writeZnodes(open(), ['/last']);
  const journal = open();
  expect(journal.store.tree.children('/')).toHaveLength(52);
  await journal.close();
  expect([failures, existsSync(`${path}.tmp`)]).toEqual([[], false]);
});
