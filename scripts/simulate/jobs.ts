import { type ChildProcess, fork } from 'node:child_process';

/** Real time, after which a seed is taken to be in an endless loop that no simulated clock can end. */
const MAX_SEED_MS = 180_000;
/** Nearly all that a seed allocates dies with it, and the cores are for the jobs. */
const JOB_FLAGS = ['--min-semi-space-size=64', '--max-semi-space-size=64', '--single-threaded-gc'];

export interface SeedSummary {
  readonly seed: number;
  readonly failure: string | undefined;
  readonly coverage: readonly (readonly [name: string, count: number])[];
  readonly simulatedMs: number;
  readonly cpuMs: number;
}

/** Runs the seeds in `jobCount` processes of `script`, each of which must call `serveSeeds`. */
export async function runInJobs(
  script: string,
  seeds: Iterator<number>,
  jobCount: number,
  onResult: (summary: SeedSummary) => void,
): Promise<void> {
  const work = async (): Promise<void> => {
    let job: ChildProcess | undefined;
    for (let next = seeds.next(); !next.done; next = seeds.next()) {
      if (!job?.connected) job = fork(script, ['--job'], { execArgv: JOB_FLAGS });
      onResult(await ask(job, next.value));
    }
    job?.kill();
  };
  await Promise.all(Array.from({ length: jobCount }, work));
}

function ask(job: ChildProcess, seed: number): Promise<SeedSummary> {
  return new Promise((resolve) => {
    let failure = 'Its process died';
    const timer = setTimeout(() => {
      failure = `It had not ended after ${MAX_SEED_MS / 1000} s of real time`;
      job.kill('SIGKILL');
    }, MAX_SEED_MS);
    const finish = (summary: SeedSummary): void => {
      clearTimeout(timer);
      job.removeAllListeners('message').removeAllListeners('close');
      resolve(summary);
    };
    job.on('message', finish);
    job.on('close', () => finish({ seed, failure, coverage: [], simulatedMs: 0, cpuMs: 0 }));
    job.send(seed);
  });
}
