import { formatTraceLine, runSeed, type SeedResult } from '@odradek/simulator';
import { InvalidArgumentError, program } from 'commander';

const TIMELINE_LINES = 150;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = program
  .name('npm run simulate --')
  .description('Runs the production broker code through faults, in simulated time.')
  .option('--seed <number>', 'the seed to run, or the first of several', wholeNumber, 1)
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 1)
  .option('--timeline', 'print the whole timeline of each seed')
  .parse()
  .opts<{ seed: number; seeds: number; timeline?: boolean }>();

function report({ seed, trace, eventCount, simulatedMs, failure }: SeedResult): void {
  const isAlone = options.seeds === 1;
  const lines = options.timeline
    ? trace.lines
    : failure && isAlone
      ? trace.lines.filter(({ level }) => level !== 'debug').slice(-TIMELINE_LINES)
      : [];
  for (const line of lines) console.log(formatTraceLine(line));
  if (isAlone)
    console.log(
      `seed ${seed}: trace ${trace.hash}, ${eventCount} events in ${Math.round(simulatedMs)} simulated ms`,
    );
  if (!failure) return;
  console.log(isAlone ? failure.stack : `seed ${seed}: ${failure.message.split('\n')[0] ?? ''}`);
  console.log(`  replay: npm run simulate -- --seed ${seed}`);
}

let failedCount = 0;
for (let seed = options.seed; seed < options.seed + options.seeds; seed++) {
  const result = await runSeed(seed);
  report(result);
  if (result.failure) failedCount++;
}
console.log(`seeds: ${options.seeds - failedCount} passed, ${failedCount} failed`);
process.exitCode = failedCount > 0 ? 1 : 0;
