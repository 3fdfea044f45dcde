import { readdirSync, readFileSync } from 'node:fs';
import { median } from '../bench/statistics.ts';

/** Before this, caches are still filling and code is still being compiled. */
const MIN_JUDGED_MS = 10 * 60_000;
const ALLOWED_GROWTH = 1.15;

export interface ResourceSample {
  readonly residentMegabytes: number;
  readonly openFiles: number;
}

export function sampleResources(pid: number): ResourceSample {
  const residentKilobytes = Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return {
    residentMegabytes: (residentKilobytes * 1024) / 1e6,
    openFiles: readdirSync(`/proc/${pid}/fd`).length,
  };
}

/** Medians by quarter of the run. In a long run, the last must be about as low as the second. */
export function judgeResources(
  samples: readonly ResourceSample[],
  durationMs: number,
): { lines: string[]; isFlat: boolean } {
  const quarters = [0, 1, 2, 3].map((quarter) =>
    samples.slice(
      Math.floor((quarter * samples.length) / 4),
      Math.ceil(((quarter + 1) * samples.length) / 4),
    ),
  );
  const series = (['residentMegabytes', 'openFiles'] as const).map((field) => ({
    field,
    medians: quarters.map((quarter) => Math.round(median(quarter.map((sample) => sample[field])))),
  }));
  return {
    lines: series.map(({ field, medians }) => `${field} by quarter: ${medians.join(', ')}`),
    isFlat:
      durationMs < MIN_JUDGED_MS ||
      series.every(({ medians: [, second = 0, , last = 0] }) => last <= second * ALLOWED_GROWTH),
  };
}
