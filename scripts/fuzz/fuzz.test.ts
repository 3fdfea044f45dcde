import { test } from 'vitest';
import { Dice } from './dice.ts';
import { replayCommand, TARGETS } from './targets.ts';

const RUNS = { requests: 10, batches: 20, peers: 10, recovery: 100, zookeeper: 20, journal: 10 };

test.each(Object.keys(TARGETS))('fuzzing finds no fault in %s', async (target) => {
  for (let seed = 1; seed <= (RUNS[target] ?? 10); seed++) {
    await TARGETS[target](new Dice(seed)).catch((cause) => {
      throw new Error(`Replay with: ${replayCommand(target, seed)}`, { cause });
    });
  }
});
