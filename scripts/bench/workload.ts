// The one way to describe a scenario whose figure is a rate.
import { type Client, megabytes } from './clients/load.ts';
import { clientCpuSeconds, residentMegabytes } from './processes.ts';
import type { Figure, Scenario } from './scenario.ts';
import type { Stage } from './stage.ts';
import { sum } from './statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA, type SystemName } from './systems.ts';
import { onNewTopic, type Shape } from './traffic.ts';

const RUN_SECONDS = 1.5;
const FIRST_RECORDS = 100_000;
/** Bounds a run's disk and memory, however fast the last one was. */
const MAX_RECORDS = 2_000_000;
const MEMORY_INTERVAL_MS = 250;

export interface Cost {
  readonly count: number;
  readonly seconds: number;
  /** The time over which CPU is counted, which includes the client's start. */
  readonly wholeSeconds: number;
  readonly clientCpuSeconds: number;
  readonly brokerCpuSeconds: number;
  readonly peakResidentMegabytes: number;
}

/** Does this many records or other steps. One of a fixed size ignores the count. */
export type Measure = (stage: Stage, count: number) => Promise<Cost>;

export interface Workload {
  readonly name: string;
  readonly title: string;
  /** The target for the warm rate, as a multiple of Kafka's. */
  readonly atLeast?: number;
  /** For a rate that is not in MB/s: what is counted, and how many of them the first run does. */
  readonly steps?: { readonly name: string; readonly firstCount: number };
  readonly recordBytes?: number;
  readonly measure: Measure;
  /** Further figures from the same run. */
  readonly extras?: readonly (Figure & { readonly of: (cost: Cost) => number })[];
  readonly otherSystems?: readonly SystemName[];
}

/** `work` resolves with the seconds that count. */
export async function costOf(stage: Stage, count: number, work: () => Promise<number>): Promise<Cost> {
  let peakResidentMegabytes = 0;
  const sample = () => {
    peakResidentMegabytes = Math.max(peakResidentMegabytes, sum(stage.pids.map(residentMegabytes)));
  };
  const sampler = setInterval(sample, MEMORY_INTERVAL_MS);
  const [clientBefore, brokersBefore] = [clientCpuSeconds(stage.rig.tools.pid), stage.brokerCpuSeconds()];
  const startMs = performance.now();
  const seconds = await work().finally(() => clearInterval(sampler));
  sample();
  return {
    count,
    seconds,
    wholeSeconds: (performance.now() - startMs) / 1000,
    clientCpuSeconds: clientCpuSeconds(stage.rig.tools.pid) - clientBefore,
    brokerCpuSeconds: stage.brokerCpuSeconds() - brokersBefore,
    peakResidentMegabytes,
  };
}

/** One run of a client on a new topic. */
export function clientRun(client: Client, shape: Omit<Shape, 'count'> = {}): Measure {
  return (stage, count) =>
    onNewTopic(stage, { ...shape, count }, (load) => costOf(stage, count, () => client(stage, load)));
}

/** Each run takes its count from the best rate so far on that cluster, so that both systems work equally long. */
export function warm(workload: Workload): Scenario {
  const { name, title, atLeast, steps, recordBytes, measure, extras = [], otherSystems = [] } = workload;
  const unit = `${steps?.name ?? 'MB'}/s`;
  const nextCounts = new WeakMap<Stage, number>();
  return {
    name,
    phase: 'warm',
    systems: [...AT_DEFAULTS, ...otherSystems],
    optionalSystems: OLDER_KAFKA,
    figures: {
      rate: { title, unit, ratio: atLeast === undefined ? undefined : { atLeast } },
      ...Object.fromEntries(extras.map((extra) => [extra.title, extra])),
    },
    async run(stage, report) {
      const cost = await measure(
        stage,
        nextCounts.get(stage) ?? stage.scaled(steps?.firstCount ?? FIRST_RECORDS),
      );
      const { count, seconds } = cost;
      const fitting = stage.scaled(Math.min((count / seconds) * RUN_SECONDS, MAX_RECORDS));
      // Never fewer: after a stall, the next run would time little but the client's start.
      nextCounts.set(stage, Math.max(count, fitting));
      const amount = steps ? count : megabytes({ count, recordBytes });
      report('rate', amount / seconds, {
        clientCores: cost.clientCpuSeconds / cost.wholeSeconds,
        brokerCores: cost.brokerCpuSeconds / cost.wholeSeconds,
        perBrokerSecond: amount / cost.brokerCpuSeconds,
      });
      for (const extra of extras) report(extra.title, extra.of(cost));
    },
  };
}

/** Its first run on a new cluster, which has no target. */
export function cold(workload: Workload): Scenario {
  const [name, title] = [`cold-${workload.name}`, `${workload.title}, cold`];
  return { ...warm({ ...workload, name, title, atLeast: undefined, extras: [] }), phase: 'cold' };
}
