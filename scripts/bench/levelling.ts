import { median } from './statistics.ts';

/** Kafka's rate was seen to rise for most of two minutes, with plateaus on the way. */
export const MIN_WARM_UP_SECONDS = 120;
const MAX_GAIN = 1.1;
const MIN_WINDOW_RUNS = 2;

/**
 * Whether the last third of a scenario's runs did at most a tenth better than the third before, by their medians.
 * The windows grow with the warm-up, so that a slow rise does not hide in short runs. The first run is never in one.
 */
export function hasLevelledOff(values: readonly number[], unit: string): boolean {
  const window = Math.max(MIN_WINDOW_RUNS, Math.floor(values.length / 3));
  if (values.length <= 2 * window) return false;
  const change = median(values.slice(-window)) / median(values.slice(-2 * window, -window));
  return (unit.endsWith('/s') ? change : 1 / change) <= MAX_GAIN;
}
