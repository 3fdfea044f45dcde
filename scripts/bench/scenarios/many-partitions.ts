import { setTimeout as sleep } from 'node:timers/promises';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS, AT_EQUAL_TIMEOUTS, OLDER_KAFKA } from '../systems.ts';
import { failoverMs, resize, settle, shutdownMs, writeToEach } from '../wide-topics.ts';

const REST_SECONDS = 3;
const IDLE_SECONDS = 5;

async function idleCpuPercent(stage: Stage): Promise<number> {
  await sleep(REST_SECONDS * 1000);
  const before = stage.brokerCpuSeconds();
  await sleep(IDLE_SECONDS * 1000);
  return (100 * (stage.brokerCpuSeconds() - before)) / IDLE_SECONDS;
}

/** It leaves the partitions on its cluster. */
export const manyPartitions = defineScenario({
  name: 'many-partitions',
  phase: 'cold',
  systems: AT_DEFAULTS,
  optionalSystems: [...OLDER_KAFKA, ...AT_EQUAL_TIMEOUTS],
  figures: {
    idle: { title: '10,000 partitions: idle CPU of the brokers', unit: '%', ratio: { atMost: 0.5 } },
    shutdown: {
      title: '10,000 written partitions: controlled shutdown',
      unit: 'ms',
      ratio: { atMost: 1 },
      value: { atMost: 3000 },
    },
    failover: {
      title: '10,000 partitions: all led after kill -9 of the controller',
      unit: 'ms',
      ratio: { atMost: 0.2 },
    },
  },
  async run(stage, report) {
    const topics = await resize(stage, 10_000);
    report('idle', await idleCpuPercent(stage));
    await writeToEach(stage, topics);
    report('shutdown', await shutdownMs(stage, topics));
    await settle(stage, topics);
    report('failover', await failoverMs(stage, topics));
  },
});
