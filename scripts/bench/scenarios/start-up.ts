import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Memory, memoryOf } from '../processes.ts';
import { defineScenario } from '../scenario.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';

const IDLE_MS = 3000;

/** Must come first on its cluster, since it counts from the launch. */
export const startUp = defineScenario({
  name: 'start-up',
  phase: 'cold',
  systems: ['odradek-embedded', ...AT_DEFAULTS, 'kfake'],
  optionalSystems: OLDER_KAFKA,
  figures: {
    firstWrite: {
      title: 'From nothing to the first acknowledged write',
      unit: 'ms',
      ratio: { atMost: 0.06 },
    },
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
    // The library that started the cluster lives in this process, whose own garbage must not count in its favour.
    const [servers, own] = [memoryOf(stage.pids), memoryOf([process.pid])];
    const total = (kind: keyof Memory) => servers[kind] + Math.max(0, own[kind] - stage.launch.memory[kind]);
    report('proportional', total('proportionalMegabytes'));
    report('resident', total('residentMegabytes'));
  },
});
