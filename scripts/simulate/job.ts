import { runSeed } from '@odradek/simulator';
import type { SeedSummary } from './jobs.ts';

/** The body of a job's process. */
export function serveSeeds(): void {
  // Brokers under faults make many errors. A replay shows the stack.
  Error.stackTraceLimit = 0;
  process.on('disconnect', () => process.exit());
  process.on('message', (seed: number) => {
    const before = process.cpuUsage();
    void runSeed(seed).then(({ failure, coverage, simulatedMs }) => {
      const { user, system } = process.cpuUsage(before);
      const cpuMs = (user + system) / 1000;
      process.send?.({
        seed,
        failure: failure && String(failure),
        coverage: [...coverage],
        simulatedMs,
        cpuMs,
      } satisfies SeedSummary);
    });
  });
}
