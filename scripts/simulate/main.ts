import { fileURLToPath } from 'node:url';
import { formatTraceLine, runSeed } from '@odradek/simulator';
import { InvalidArgumentError, Option, program } from 'commander';
import { serveSeeds } from './job.ts';
import { runInJobs } from './jobs.ts';
import { Tally } from './tally.ts';

const FAILURE_TIMELINE_LINES = 150;
const PROGRESS_INTERVAL_MS = 30_000;

const wholeNumber = (least: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number, at least ${least}.`);
};

const options = program
  .name('npm run simulate --')
  .description('Runs the production broker code through faults, in simulated time.')
  .option('--seed <number>', 'the seed to run, or the first of several', wholeNumber(0), 1)
  .option('--seeds <count>', 'how many seeds to run', wholeNumber(1), 1)
  .option('--jobs <count>', 'how many processes run them', wholeNumber(1), 1)
  .option('--bail', 'start no more seeds once one has failed')
  .option('--coverage', 'print how often each rare path was reached, and each fault struck')
  .addOption(new Option('--timeline', "print one seed's whole timeline").conflicts(['seeds', 'coverage']))
  .addOption(new Option('--job').hideHelp())
  .parse()
  .opts<
    { seed: number; seeds: number; jobs: number } & Partial<
      Record<'bail' | 'coverage' | 'timeline' | 'job', true>
    >
  >();

const replayHint = (seed: number): string => `  replay: npm run simulate -- --seed ${seed}`;

async function runOne(): Promise<boolean> {
  const { seed, trace, eventCount, simulatedMs, failure } = await runSeed(options.seed);
  const lastLines = trace.lines.filter(({ level }) => level !== 'debug').slice(-FAILURE_TIMELINE_LINES);
  if (options.timeline ?? failure)
    console.log((options.timeline ? trace.lines : lastLines).map(formatTraceLine).join('\n'));
  console.log(
    `seed ${seed}: trace ${trace.hash}, ${eventCount} events in ${Math.round(simulatedMs)} simulated ms`,
  );
  if (failure) console.log(`${failure.stack ?? failure.message}\n${replayHint(seed)} --timeline`);
  return !failure;
}

async function runMany(): Promise<boolean> {
  const tally = new Tally();
  function* seeds(): Generator<number> {
    for (let index = 0; index < options.seeds && !(options.bail && tally.failedCount > 0); index++)
      yield options.seed + index;
  }
  const progress = setInterval(
    () => console.log(`${tally.seedCount} of ${options.seeds} seeds, ${tally.failedCount} failed`),
    PROGRESS_INTERVAL_MS,
  );
  await runInJobs(fileURLToPath(import.meta.url), seeds(), options.jobs, (summary) => {
    tally.add(summary);
    const [reason] = summary.failure?.split('\n') ?? [];
    if (reason !== undefined)
      console.log(`seed ${summary.seed} failed: ${reason}\n${replayHint(summary.seed)}`);
  });
  clearInterval(progress);
  if (options.coverage) console.log(tally.coverageTable);
  console.log(`seeds: ${tally.summary}`);
  return tally.failedCount === 0;
}

if (options.job) serveSeeds();
else process.exitCode = (await (options.seeds > 1 || options.coverage ? runMany() : runOne())) ? 0 : 1;
