import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigResourceType } from '@odradek/protocol';
import { franzGo } from '../clients/franz-go.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs, median } from '../statistics.ts';
import { AT_DEFAULTS } from '../systems.ts';
import { storedBytes } from '../traffic.ts';

const KEYS = 2_000_000;
const RECORD_BYTES = 100;
const SEGMENT_MS = 600_000;
const IDLE_MS = 2000;
const WRITE_INTERVAL_MS = 10;
const SMALL = [{ value: Buffer.alloc(RECORD_BYTES) }];

/** Writes on a timer, not after each answer, so that a slow spell has its share of the samples. */
async function medianLatencyMs(stage: Stage, topic: string, during: Promise<unknown>): Promise<number> {
  const samples: Promise<number>[] = [];
  const write = () => {
    const sample = elapsedMs(() => stage.client.produce(topic, 0, SMALL));
    sample.catch(() => undefined);
    samples.push(sample);
  };
  write();
  const timer = setInterval(write, WRITE_INTERVAL_MS);
  await during.finally(() => clearInterval(timer));
  return median(await Promise.all(samples));
}

/** A tenth of the keys come twice, so that compaction shows in the size. A late record then closes the segment. */
async function fill(stage: Stage, topic: string): Promise<void> {
  const keys = stage.scaled(KEYS);
  await stage.setConfigs(ConfigResourceType.TOPIC, topic, { 'segment.ms': SEGMENT_MS });
  await franzGo('produce', { keys })(stage, {
    topic,
    count: Math.ceil(1.1 * keys),
    recordBytes: RECORD_BYTES,
  });
  await stage.client.produce(topic, 0, [{ key: Buffer.from('last') }], {
    timestamp: Date.now() + 2 * SEGMENT_MS,
  });
}

/** Ends when the first of the three replicas has shrunk, so that all were at work throughout. */
async function compact(stage: Stage, topic: string): Promise<void> {
  const sizes = () => Promise.all(stage.brokers.map(({ id }) => storedBytes(stage, id, topic)));
  const before = Math.min(...(await sizes()));
  await stage.setConfigs(ConfigResourceType.TOPIC, topic, { 'cleanup.policy': 'compact' });
  await stage.until('compaction', async () => Math.min(...(await sizes())) < 0.95 * before, 100);
}

export const compaction = defineScenario({
  name: 'compaction',
  phase: 'steady',
  systems: AT_DEFAULTS,
  figures: {
    idle: { title: "A write's median latency, in an idle cluster", unit: 'ms' },
    busy: { title: "A write's median latency, while 2 million keys are compacted", unit: 'ms' },
    slowdown: { title: 'Change in that latency, from idle to compacting', unit: '×', value: { atMost: 2 } },
    duration: { title: 'Compacting those keys', unit: 'ms' },
  },
  async run(stage, report) {
    const topics = [stage.newName('keyed'), stage.newName('other')] as const;
    const [keyed, other] = topics;
    for (const topic of topics) await stage.createTopic(topic, stage.spreadReplicas(1));
    // Before the keys are written, since flushing them would slow it. The first pass warms this client.
    await medianLatencyMs(stage, other, sleep(IDLE_MS));
    const idleMs = await medianLatencyMs(stage, other, sleep(IDLE_MS));
    await fill(stage, keyed);
    const compacting = elapsedMs(() => compact(stage, keyed));
    const busyMs = await medianLatencyMs(stage, other, compacting);
    report('idle', idleMs);
    report('busy', busyMs);
    report('slowdown', busyMs / idleMs);
    report('duration', await compacting);
    for (const topic of topics) await stage.deleteTopic(topic);
  },
});
