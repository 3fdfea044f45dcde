// See host/janitor.ts. Each line of the standard input replaces the one before.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Leftovers } from '../host/janitor.ts';

/** A process that is dying may still create a file, so the paths are swept again after these waits. */
const SWEEP_DELAYS_MS = [0, 200, 1000];

let lastLine = '{"pids":[],"paths":[]}';
for await (const line of createInterface({ input: process.stdin })) lastLine = line;
const { pids, paths } = JSON.parse(lastLine) as Leftovers;

function attempt(step: () => void): void {
  try {
    step();
  } catch {
    // Gone already, or left to the next sweep. There is nobody to tell.
  }
}

for (const pid of pids) attempt(() => process.kill(pid, 'SIGKILL'));
for (const delayMs of SWEEP_DELAYS_MS) {
  await sleep(delayMs);
  for (const path of paths) attempt(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
}
