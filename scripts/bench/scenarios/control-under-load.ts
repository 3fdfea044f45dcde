import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { javaArguments, kafkaTool } from '../../kafka/jvm.ts';
import { producerArguments } from '../clients/kafka-tools.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs, median } from '../statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';

const LOAD_TOPIC = 'load';
const LOAD_PARTITIONS = 4;
/** Bounds the disk that the load takes. It must outlast the measurement. */
const LOAD_RECORDS = 5_000_000;
const RECORDS_BEFORE_MEASURING = 100_000;
const PREFIX = 'change';
const CHANGES = 21;

/** The median time from asking for a new topic until every broker's metadata shows its leader. */
async function changeMs(stage: Stage): Promise<number> {
  const { id } = await stage.controller();
  const samples = [];
  for (let change = 0; change < CHANGES; change++) {
    samples.push(
      await elapsedMs(() => stage.createTopic(stage.newName(PREFIX), stage.spreadReplicas(1), id)),
    );
  }
  return median(samples);
}

async function changeUnderLoadMs(stage: Stage): Promise<number> {
  // In a JVM of its own, which can be killed.
  const args = producerArguments(stage, { topic: LOAD_TOPIC, count: LOAD_RECORDS, recordBytes: 1000 });
  const producer = spawn('java', javaArguments(await kafkaTool('producer-perf-test'), args, ['-Xmx512m']), {
    stdio: 'ignore',
  });
  const exited = once(producer, 'exit');
  const count = () => stage.countRecords(LOAD_TOPIC, LOAD_PARTITIONS);
  try {
    await stage.until('the load', async () => (await count()) >= stage.scaled(RECORDS_BEFORE_MEASURING), 100);
    const before = await count();
    const result = await changeMs(stage);
    assert(
      producer.exitCode === null && (await count()) > before,
      'The load must last through the measurement',
    );
    return result;
  } finally {
    producer.kill('SIGKILL');
    await exited;
  }
}

export const controlUnderLoad = defineScenario({
  name: 'control-under-load',
  phase: 'steady',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    idle: { title: 'A new topic reaches all brokers, in an idle cluster', unit: 'ms' },
    loaded: { title: "A new topic reaches all brokers, with the controller's broker saturated", unit: 'ms' },
    slowdown: { title: 'Change in that time, from idle to saturated', unit: '×', value: { atMost: 3 } },
  },
  async run(stage, report) {
    const { id } = await stage.controller();
    await stage.createTopic(
      LOAD_TOPIC,
      Array.from({ length: LOAD_PARTITIONS }, () => [id]),
    );
    await changeMs(stage);
    const idleMs = await changeMs(stage);
    report('idle', idleMs);
    const loadedMs = await changeUnderLoadMs(stage);
    report('loaded', loadedMs);
    report('slowdown', loadedMs / idleMs);
    const changed = (await stage.topicNames()).filter((name) => name.startsWith(PREFIX));
    await Promise.all([LOAD_TOPIC, ...changed].map((name) => stage.deleteTopic(name)));
  },
});
