import { toError } from '@odradek/platform';
import { InvalidArgumentError, Option, program } from 'commander';
import { Dice } from './dice.ts';
import { replayCommand, TARGETS } from './targets.ts';
import { startWatchdog } from './watchdog.ts';

const MAX_FAILURES_PER_TARGET = 5;
const MAX_REPORT_CHARACTERS = 1500;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function durationMs(text: string): number {
  const [, count, unit] = /^(\d+)([sm])$/.exec(text) ?? [];
  if (!count) throw new InvalidArgumentError('Write it as 30s or 10m.');
  return Number(count) * (unit === 'm' ? 60_000 : 1000);
}

const options = program
  .name('npm run fuzz --')
  .description('Feeds damaged and extreme input to everything that reads bytes.')
  .addOption(new Option('--target <names...>', 'what to fuzz (default: all)').choices(Object.keys(TARGETS)))
  .option('--seed <number>', 'the seed of the first run', wholeNumber, 1)
  .option('--runs <count>', 'how many seeds to run for each target', wholeNumber, 100)
  .addOption(
    new Option('--duration <time>', 'run for this long in all, such as 10m')
      .argParser(durationMs)
      .conflicts('runs'),
  )
  .parse()
  .opts<{ target?: string[]; seed: number; runs: number; duration?: number }>();

const chosen = Object.entries(TARGETS).filter(([name]) => options.target?.includes(name) ?? true);
const watch = startWatchdog();

for (const [name, run] of chosen) {
  const endMs = performance.now() + (options.duration ?? 0) / chosen.length;
  let [runCount, failedCount] = [0, 0];
  const isDone = (): boolean =>
    options.duration === undefined ? runCount >= options.runs : performance.now() > endMs;
  for (; !isDone() && failedCount < MAX_FAILURES_PER_TARGET; runCount++) {
    const seed = options.seed + runCount;
    watch(replayCommand(name, seed));
    const failure = await run(new Dice(seed)).then(() => undefined, toError);
    if (!failure) continue;
    failedCount++;
    process.exitCode = 1;
    console.log(
      `${(failure.stack ?? failure.message).slice(0, MAX_REPORT_CHARACTERS)}\n  replay: ${replayCommand(name, seed)}`,
    );
  }
  console.log(`${name}: ${runCount - failedCount} runs passed, ${failedCount} failed`);
}
