import { PLOT_SPAN_MS } from '../live/state.ts';

/** Samples further apart than this are not joined: the load was not running between them. */
const MAX_GAP_MS = 1500;
const MAX_AGE_MS = 4000;

export interface Timed {
  readonly atMs: number;
}

export type Reading<Sample> = (sample: Sample) => number | null;

/** The last sample, unless it is too old to stand for the present. */
export function currentSample<Sample extends Timed>(
  samples: readonly Sample[],
  nowMs: number,
): Sample | undefined {
  const latest = samples.at(-1);
  return latest && nowMs - latest.atMs <= MAX_AGE_MS ? latest : undefined;
}

/** The least of 1, 2, 5, 10, 20… that is not below `value`. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return power * ([1, 2, 5].find((factor) => power * factor >= value) ?? 10);
}

export const percentAcross = (atMs: number, nowMs: number): number =>
  100 - (100 * (nowMs - atMs)) / PLOT_SPAN_MS;

/** An SVG path in a box of 100 by 100, with a gap wherever nothing was measured. */
export function tracePath<Sample extends Timed>(
  samples: readonly Sample[],
  read: Reading<Sample>,
  top: number,
  nowMs: number,
): string {
  let path = '';
  let previousMs = -Infinity;
  for (const sample of samples) {
    const value = read(sample);
    if (value !== null) {
      const point = `${percentAcross(sample.atMs, nowMs).toFixed(2)} ${(100 - (100 * value) / top).toFixed(1)}`;
      path += sample.atMs - previousMs > MAX_GAP_MS ? `M${point}h0` : `L${point}`;
    }
    previousMs = value === null ? -Infinity : sample.atMs;
  }
  return path;
}
