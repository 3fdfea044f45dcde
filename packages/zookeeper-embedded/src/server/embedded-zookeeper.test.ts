import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  deferred,
  DiskError,
  formatAddress,
  nodeClock,
  nodeDisk,
  nodeNetwork,
  nodeRandom,
  silentLogger,
} from '@odradek/platform';
import { createNodeZooKeeperConnector, ZooKeeperClient } from '@odradek/zookeeper';
import { expect, onTestFinished, test } from 'vitest';
import { decodeJournal } from '../journal/journal-format.ts';
import { EmbeddedZooKeeper } from './embedded-zookeeper.ts';

const noRoom = () => new DiskError('ENOSPC', 'no space left on device');

/** A server on a disk whose syncs can be held up, and which can fill. */
async function setUp(options = {}) {
  const parent = mkdtempSync(join(tmpdir(), 'odradek-embedded-'));
  const directory = join(parent, 'zookeeper');
  const state = { syncs: [], gate: undefined, fullAt: undefined, warnings: [] };
  const disk = {
    ...nodeDisk,
    syncDirectory: async (path) => void state.syncs.push(path),
    open(path) {
      const file = nodeDisk.open(path);
      let unsyncedFrom = Infinity;
      return {
        close: () => file.close(),
        write(buffers, position) {
          unsyncedFrom = Math.min(unsyncedFrom, position);
          file.write(state.fullAt === 'write' ? [buffers[0].subarray(0, 20)] : buffers, position);
          if (state.fullAt === 'write') throw noRoom();
        },
        async sync() {
          state.syncs.push(path);
          await state.gate?.promise;
          const lostFrom = unsyncedFrom;
          unsyncedFrom = Infinity;
          if (state.fullAt !== 'sync') return;
          // As on Linux, what a failed sync did not store is not tried again.
          file.truncate(lostFrom);
          throw noRoom();
        },
      };
    },
  };
  const platform = { clock: nodeClock, random: nodeRandom, network: nodeNetwork, disk, logger: silentLogger };
  const onWarning = (message) => state.warnings.push(message);
  const server = await EmbeddedZooKeeper.start(platform, { directory, port: 0, onWarning, ...options });
  onTestFinished(async () => {
    await server.close();
    rmSync(parent, { recursive: true });
  });
  const connect = async () => {
    const client = await ZooKeeperClient.connect(platform, createNodeZooKeeperConnector(), {
      connectString: formatAddress(server.address),
      sessionTimeoutMs: 60_000,
      connectionTimeoutMs: 30_000,
    });
    onTestFinished(() => client.close());
    return client;
  };
  const journalPath = join(directory, 'journal');
  const storedPaths = () =>
    decodeJournal(readFileSync(journalPath), journalPath).changes.flatMap(({ operations = [] }) =>
      operations.map(({ path }) => path),
    );
  return { state, connect, storedPaths, parent, directory, journalPath };
}

test('syncs a new journal, and the entries that lead to it, before it grants a session', async () => {
  const { state, connect, parent, directory, journalPath } = await setUp();
  await connect();
  expect(state.syncs.slice(0, 4)).toEqual([`${journalPath}.tmp`, journalPath, directory, parent]);
});

test('shows a write to nobody before it is synced, and syncs those that waited together', async () => {
  const { state, connect, storedPaths } = await setUp();
  const [writer, reader] = [await connect(), await connect()];
  const seen = [];
  reader.watchData('/first', () => seen.push('watch'));
  await reader.exists('/first');
  state.syncs.length = 0;
  const gate = (state.gate = deferred());

  const first = writer.create('/first').then(() => seen.push('reply'));
  await expect.poll(storedPaths).toEqual(['/first']);
  const read = reader.exists('/first').then(() => seen.push('read'));
  const rest = Array.from({ length: 100 }, (_, index) => writer.create(`/later-${index}`));
  // Another server's round trips give this one every chance to answer too soon.
  const other = await (await setUp()).connect();
  for (let count = 0; count < 20; count++) await other.exists('/');
  expect(seen).toEqual([]);

  gate.resolve();
  await Promise.all([first, read, ...rest]);
  expect(seen.sort()).toEqual(['read', 'reply', 'watch']);
  expect(state.syncs).toHaveLength(2);
});

test('with skipsSync, writes before it answers and syncs nothing', async () => {
  const { state, connect, storedPaths } = await setUp({ skipsSync: true });
  await (await connect()).create('/written');
  expect([storedPaths(), state.syncs]).toEqual([['/written'], []]);
});

test.each(['write', 'sync'])(
  'warns when a %s finds the disk full, and comes back with all that it had',
  async (step) => {
    const { state, connect, storedPaths } = await setUp();
    const client = await connect();
    await client.create('/before', '', { ephemeral: true });

    state.fullAt = step;
    await expect(client.create('/during')).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
    expect(state.warnings).toEqual([expect.stringMatching(/cannot write its journal.*no space left/)]);

    state.fullAt = undefined;
    await client.create('/after');
    expect(await client.exists('/before')).toMatchObject({ ephemeralOwner: client.sessionId });
    expect(storedPaths()).toEqual(['/before', '/during', '/after']);
    expect(state.warnings[1]).toMatch(/can write its journal again/);
  },
);
