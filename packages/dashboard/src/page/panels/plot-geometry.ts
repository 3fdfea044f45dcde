import type { LoadSample } from '../../messages.ts';
import { PLOT_SPAN_MS } from '../live/state.ts';

/** Samples further apart than this are not joined: the load was not running between them. */
const MAX_GAP_MS = 1500;

export type Reading = (sample: LoadSample) => number | null;

/** The least of 1, 2, 5, 10, 20… that is not below `value`. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return power * ([1, 2, 5].find((factor) => power * factor >= value) ?? 10);
}

export const percentAcross = (atMs: number, nowMs: number): number =>
  100 - (100 * (nowMs - atMs)) / PLOT_SPAN_MS;

/** An SVG path in a box of 100 by 100, with a gap wherever nothing was measured. */
export function tracePath(samples: readonly LoadSample[], read: Reading, top: number, nowMs: number): string {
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
