import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryInUse } from '../processes.ts';
import { defineScenario } from '../scenario.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';

const IDLE_MS = 3000;

/** Must come first on its cluster, since it counts from the launch. */
export const startUp = defineScenario({
  name: 'start-up',
  phase: 'alone',
  systems: ['odradek-embedded', ...AT_DEFAULTS],
  optionalSystems: OLDER_KAFKA,
  figures: {
    firstWrite: { title: 'From nothing to the first acknowledged write', unit: 'ms', ratio: { atMost: 0.2 } },
    proportional: {
      title: 'Idle memory, shared pages counted once (PSS)',
      unit: 'MB',
      ratio: { atMost: 0.35 },
    },
    resident: { title: 'Idle memory, shared pages counted for each process (RSS)', unit: 'MB' },
  },
  async run(stage, report) {
    await stage.createTopic('first', stage.spreadReplicas(1));
    assert.equal(await stage.client.produce('first', 0, [{ value: Buffer.from('first') }]), 0);
    report('firstWrite', performance.now() - stage.launch.atMs);

    await sleep(IDLE_MS);
    const [before, after] = [stage.launch.memory, memoryInUse(stage.rig.tools.pid)];
    report('proportional', after.proportionalMegabytes - before.proportionalMegabytes);
    report('resident', after.residentMegabytes - before.residentMegabytes);
  },
});
