import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { WebSocket } from 'ws';
import { connect } from '../ceiling/link.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs } from '../statistics.ts';
import { touchPages } from '../touch-pages.ts';

const IN_FLIGHT = 5;
const TOTAL_BYTES = 200e6;
const NODE_SCRIPT = join(import.meta.dirname, '../ceiling/node.ts');

function send(leader: WebSocket, batch: Buffer, count: number): Promise<void> {
  return new Promise((resolve, reject) => {
    let [sent, acknowledged] = [0, 0];
    const fill = () => {
      for (; sent < Math.min(count, acknowledged + IN_FLIGHT); sent++) leader.send(batch);
    };
    leader.removeAllListeners().once('close', () => reject(new Error('The bare pipeline has closed')));
    leader.on('message', () => (++acknowledged === count ? resolve() : fill()));
    fill();
  });
}

async function megabytesPerSecond(stage: Stage, leader: WebSocket, batchBytes: number): Promise<number> {
  const count = stage.scaled(TOTAL_BYTES / batchBytes);
  touchPages(stage.rig.directory, 3 * count * batchBytes);
  return (count * batchBytes) / 1000 / (await elapsedMs(() => send(leader, Buffer.alloc(batchBytes), count)));
}

/** A producer, a leader and two followers that only check a CRC and append. The cluster stands idle beside it. */
export const ceiling = defineScenario({
  name: 'ceiling',
  phase: 'steady',
  systems: ['odradek'],
  figures: {
    small: { title: 'The most that Node can replicate: a bare pipeline, 16 KiB batches', unit: 'MB/s' },
    large: { title: 'The most that Node can replicate: a bare pipeline, 1 MB batches', unit: 'MB/s' },
  },
  async run(stage, report) {
    const nodes = new Map<string, ChildProcess>();
    const start = async (name: string, ...followerPorts: string[]) => {
      const file = join(stage.rig.directory, name);
      const child = spawn(process.execPath, [...process.execArgv, NODE_SCRIPT, file, ...followerPorts]);
      nodes.set(file, child);
      return String((await once(createInterface(child.stdout), 'line'))[0]);
    };
    try {
      const followerPorts = await Promise.all([start('follower-1'), start('follower-2')]);
      const leader = await connect(await start('leader', ...followerPorts));
      await megabytesPerSecond(stage, leader, 16 * 1024);
      report('small', await megabytesPerSecond(stage, leader, 16 * 1024));
      report('large', await megabytesPerSecond(stage, leader, 1e6));
      leader.terminate();
    } finally {
      for (const [file, child] of nodes) {
        child.kill('SIGKILL');
        rmSync(file, { force: true });
      }
    }
  },
});
