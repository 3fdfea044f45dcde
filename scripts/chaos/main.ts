import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '@odradek/platform';
import { InvalidArgumentError, program } from 'commander';
import { runChaos } from './run-chaos.ts';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000 };

function parseSeed(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function parseDuration(text: string): number {
  const match = /^([1-9]\d*)([smh])$/.exec(text);
  if (!match) throw new InvalidArgumentError('Write it as 45s, 10m or 1h.');
  return Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS];
}

const { seed, duration } = program
  .name('npm run chaos --')
  .description('Drives real brokers, a real ZooKeeper and third-party clients through faults, on loopback.')
  .option('--seed <number>', 'decides the faults, though not the timing of real processes', parseSeed, 1)
  .option('--duration <time>', 'how long faults are injected', parseDuration, 60_000)
  .parse()
  .opts<{ seed: number; duration: number }>();

const directory = mkdtempSync(join(tmpdir(), 'odradek-chaos-'));
const historyFile = createWriteStream(join(directory, 'history.txt'));
const stamped = (line: string): string => `${new Date().toISOString().slice(11, 23)} ${line}`;
const record = (line: string): void => void historyFile.write(`${stamped(line)}\n`);
const say = (line: string): void => {
  record(line);
  console.log(stamped(line));
};

try {
  await runChaos({ seed, durationMs: duration, dataDirectory: join(directory, 'cluster'), say, record });
  console.log(`Chaos with seed ${seed} broke no promise`);
  historyFile.end(() => rmSync(directory, { recursive: true }));
} catch (error) {
  console.error(
    `Chaos with seed ${seed} failed: ${messageOf(error)}\nThe history, logs and data are in ${directory}`,
  );
  historyFile.end(() => process.exit(1));
}
