import type { LoadSample } from './figures.ts';
import { roundToTenth } from '../time.ts';

export const SAMPLE_INTERVAL_MS = 250;
const MAX_SAMPLES = 120_000 / SAMPLE_INTERVAL_MS;

/** Throughput and latency over the last two minutes. */
export class Sampler {
  readonly samples: LoadSample[] = [];
  #sinceMs = 0;
  #recordCount = 0;
  #latenciesMs: number[] = [];

  begin(atMs: number): void {
    this.#sinceMs = atMs;
    this.#recordCount = 0;
    this.#latenciesMs = [];
  }

  onBatch(recordCount: number, latencyMs: number): void {
    this.#recordCount += recordCount;
    this.#latenciesMs.push(roundToTenth(latencyMs));
  }

  cut(atMs: number): void {
    const latenciesMs = this.#latenciesMs.sort((left, right) => left - right);
    const sample = {
      atMs,
      recordsPerSecond: Math.round((this.#recordCount * 1000) / (atMs - this.#sinceMs)),
      medianLatencyMs: latenciesMs[latenciesMs.length >> 1] ?? null,
      maxLatencyMs: latenciesMs.at(-1) ?? null,
    };
    if (this.samples.push(sample) > MAX_SAMPLES) this.samples.shift();
    this.begin(atMs);
  }
}
