// Times each feature through each interface, at a usual size and at ten times that. See docs/sizes.md.
import assert from 'node:assert/strict';
import { KafkaClient } from '@odradek/client';
import { createClusterHandle, OPERATIONS, startBackend } from '@odradek/cluster';
import { startDashboard } from '@odradek/dashboard';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { launchChromium } from '../../screenshots/stage.ts';
import { elapsedMs } from '../statistics.ts';
import { alignedTable } from '../table.ts';
import { runCommands } from './commands.ts';
import { useDashboard } from './dashboard.ts';
import { clusterOptions, fill, HTTP_TOKEN, sizeAt } from './fill.ts';
import { interfacesOf, type Time } from './interfaces.ts';
import { alter, breakAndMend, useData } from './operations.ts';

const SCALES = [1, 10];
const PARTS = ['data', 'commands', 'dashboard', 'processes'];
const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
assert(
  parts.every((part) => PARTS.includes(part)),
  `The parts are ${PARTS.join(', ')}.`,
);

const rows = new Map<string, { face: string; feature: string; timesMs: Map<number, number> }>();

async function measure(scale: number): Promise<void> {
  const timer =
    (face: string): Time =>
    async (feature, action) => {
      const row = rows.get(face + feature) ?? { face, feature, timesMs: new Map<number, number>() };
      row.timesMs.set(scale, await elapsedMs(action));
      rows.set(face + feature, row);
    };
  const size = sizeAt(scale);
  const starting = startBackend(clusterOptions(size));
  await timer('Library')('startCluster, with the topics', () => starting);
  const backend = await starting;
  const cluster = createClusterHandle(backend);
  const { bootstrapServers, zookeeper } = cluster;
  const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
  const client = new KafkaClient(platform, { bootstrapServers });
  const dashboard = await startDashboard({
    operate: backend.call,
    zookeeper: zookeeper.connectString,
    security: { httpToken: HTTP_TOKEN },
    port: 0,
  });
  try {
    const filled = await fill(cluster, client, size);
    const throughEach = async (play: typeof useData): Promise<void> => {
      for (const [face, prepare] of Object.entries(interfacesOf(backend, cluster)))
        await play(filled, async (name, input, variant) => {
          const action = prepare(name, input);
          if (action) await timer(face)(variant ? `${name}, ${variant}` : name, action);
        });
    };
    if (parts.includes('data')) await throughEach(useData);
    if (parts.includes('commands')) await runCommands(filled, timer('Command line'));
    if (parts.includes('dashboard')) {
      const browser = await launchChromium();
      // Playwright evaluates its conditions from text, which the page's policy forbids.
      const page = await browser.newPage({ bypassCSP: true });
      await useDashboard(page, dashboard.url, timer('Dashboard')).finally(() => browser.close());
    }
    if (parts.includes('processes')) {
      await throughEach(breakAndMend);
      await throughEach(alter);
      // Only the first call would find anything to do.
      for (const name of ['reset', 'shutDown'] as const)
        await timer('Library')(name, () => backend.call(name, {}));
    }
  } finally {
    client.close();
    await dashboard.close();
    await cluster.close();
  }
}

try {
  for (const scale of SCALES) await measure(scale);
} finally {
  const body = [...rows.values()]
    .map(({ face, feature, timesMs }) => {
      const [usualMs = NaN, largeMs = NaN] = SCALES.map((scale) => timesMs.get(scale));
      return { face, feature, usualMs, largeMs };
    })
    .sort((left, right) => left.face.localeCompare(right.face) || right.largeMs - left.largeMs)
    .map(({ face, feature, usualMs, largeMs }) => [
      face,
      feature.replaceAll('|', '\\|'),
      usualMs.toFixed(0),
      largeMs.toFixed(0),
      (largeMs / usualMs).toFixed(1),
    ]);
  console.log(alignedTable(['Interface', 'Feature', 'Usual, ms', 'Ten times, ms', 'Growth'], body));
}
if (PARTS.every((part) => parts.includes(part))) {
  const untimed = Object.keys(OPERATIONS).filter((name) => !rows.has(`Library${name}`));
  assert.deepEqual(untimed, [], 'Every operation is timed');
}
