import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import type { Connection } from '@odradek/client';
import { NetworkError, UserError } from '@odradek/platform';
import { ErrorCode, ListOffsetsApi, ListOffsetsTimestamp } from '@odradek/protocol';
import { partitionsOf } from '../../admin/common/cluster.ts';
import { findInLog, formatCount, formatMs, PATIENCE_MS } from '../observe.ts';
import { OutageMeter } from '../outage-meter.ts';
import type { Show } from '../show.ts';
import { type Column, sideBySide } from '../side-by-side.ts';
import { PROBE_TOPIC, SHORT_SESSION, SHORT_SESSION_MS, startStage } from '../stage.ts';

const ROUND_GAP_MS = 2;
/** So that a slow machine does not turn the controlled shutdown into the other kind. */
const PATIENT_SHUTDOWN = { 'controlled.shutdown.max.retries': 20 };

const RUNS = [
  { heading: 'controlled', end: 'stop', failoverMode: 'fast', overrides: PATIENT_SHUTDOWN },
  { heading: 'kill -9, fast', end: 'kill', failoverMode: 'fast', overrides: {} },
  {
    heading: `kill -9, ${SHORT_SESSION_MS / 1000} s session`,
    end: 'kill',
    failoverMode: 'session-timeout',
    overrides: SHORT_SESSION,
  },
] as const;

/** Those of `partitions` for which this broker answers as the leader. */
async function servedBy(connection: Connection, partitions: readonly number[]): Promise<number[]> {
  const asked = partitions.map((partitionIndex) => ({
    partitionIndex,
    timestamp: ListOffsetsTimestamp.EARLIEST,
  }));
  try {
    const { topics } = await connection.send(ListOffsetsApi, {
      replicaId: -1,
      topics: [{ name: PROBE_TOPIC, partitions: asked }],
    });
    const answers = topics.flatMap((topic) => topic.partitions);
    return answers.filter(({ errorCode }) => errorCode === ErrorCode.NONE).map((it) => it.partitionIndex);
  } catch (error) {
    if (error instanceof NetworkError) return [];
    throw error;
  }
}

/** Asks in rounds until the survivors serve every partition. */
async function measure(
  victim: Connection,
  survivors: Connection[],
  partitions: number[],
): Promise<OutageMeter> {
  const meter = new OutageMeter(partitions, performance.now());
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (performance.now() < deadlineMs) {
    const served = await Promise.all([victim, ...survivors].map((it) => servedBy(it, partitions)));
    meter.addRound(new Set(served.flat()), performance.now());
    if (new Set(served.slice(1).flat()).size === partitions.length) return meter;
    await setTimeout(ROUND_GAP_MS);
  }
  throw new UserError(`Waited ${PATIENCE_MS} ms for the partitions to get new leaders`);
}

async function endBroker(show: Show, run: (typeof RUNS)[number], probePartitions: number): Promise<Column> {
  const { heading, end, ...setting } = run;
  const { cluster, stage } = await startStage(show, { ...setting, probePartitions });
  const controller = await cluster.controller();
  const [victim, bystander] = cluster.brokers.filter(({ id }) => id !== controller.id);
  assert(victim && bystander);
  const states = await partitionsOf(stage.client, [PROBE_TOPIC]);
  const led = states.filter(({ leader }) => leader === victim.id).map(({ partition }) => partition);
  const survivors = [await stage.connectTo(controller), await stage.connectTo(bystander)];

  const [meter] = await Promise.all([measure(await stage.connectTo(victim), survivors, led), victim[end]()]);
  show.say(
    `${heading}: broker ${victim.id} has gone, and the others lead its ${formatCount(led.length)} partitions.`,
  );
  if (end === 'stop') {
    const line = await findInLog(victim, /Controlled shutdown (moved|gave up)[^"\n]*/);
    show.claim(line?.includes('moved') ?? false, `It handed them over first: "${line ?? ''}".`);
  }
  await stage.verify();
  await show.cleanUp();

  const { outagesMs, meanRoundMs } = meter;
  return new Map([
    ['Partitions seen offline', `${outagesMs.filter((outageMs) => outageMs > 0).length} of ${led.length}`],
    ['Time offline, shortest', formatMs(outagesMs[0])],
    ['Time offline, median', formatMs(outagesMs[outagesMs.length >> 1])],
    ['Time offline, longest', formatMs(outagesMs.at(-1))],
    ['Measured in steps of', formatMs(meanRoundMs)],
  ]);
}

export async function play(show: Show, { partitions }: { partitions: number }): Promise<void> {
  show.say(
    `One of three brokers goes away in three ways, from a topic of ${formatCount(partitions)} partitions.`,
    '',
  );
  const columns = new Map<string, Column>();
  for (const run of RUNS) columns.set(run.heading, await endBroker(show, run, partitions));
  show.say('', ...sideBySide(columns));
}
