import { RARE_PATH_NAMES } from '@odradek/simulator';
import type { SeedSummary } from './jobs.ts';

/** The sum of many seeds. */
export class Tally {
  seedCount = 0;
  failedCount = 0;
  #simulatedMs = 0;
  #cpuMs = 0;
  readonly #reached = new Map(RARE_PATH_NAMES.map((name) => [name, { seeds: 0, times: 0 }]));

  add({ failure, coverage, simulatedMs, cpuMs }: SeedSummary): void {
    this.seedCount++;
    if (failure !== undefined) this.failedCount++;
    this.#simulatedMs += simulatedMs;
    this.#cpuMs += cpuMs;
    for (const [name, count] of coverage) {
      const { seeds, times } = this.#reached.get(name) ?? { seeds: 0, times: 0 };
      this.#reached.set(name, { seeds: seeds + 1, times: times + count });
    }
  }

  get summary(): string {
    return (
      `${this.seedCount - this.failedCount} passed, ${this.failedCount} failed; ` +
      `${Math.round(this.#simulatedMs / 1000)} simulated s, ${Math.round(this.#cpuMs / this.seedCount)} ms of CPU a seed`
    );
  }

  get coverageTable(): string {
    const faults = [...this.#reached.keys()].slice(RARE_PATH_NAMES.length).sort();
    const row = (name: string, seeds: number | string, times: number | string): string =>
      name.padEnd(46) + String(seeds).padStart(7) + String(times).padStart(8);
    const rows = [...RARE_PATH_NAMES, ...faults].map((name) =>
      row(name, this.#reached.get(name)?.seeds ?? 0, this.#reached.get(name)?.times ?? 0),
    );
    return [row('REACHED', 'SEEDS', 'TIMES'), ...rows].join('\n');
  }
}
