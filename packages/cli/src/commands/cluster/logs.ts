import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker } from '@odradek/cluster';
import { printable } from '@odradek/platform';
import { write } from '../admin/common/output.ts';
import { findController } from './broker-action.ts';
import { formatLogLine } from './log-format.ts';
import { LogReader } from './log-reader.ts';
import { findCluster, type ClusterChoice } from './registry.ts';

const FOLLOW_INTERVAL_MS = 200;

interface LogsFlags extends ClusterChoice {
  readonly follow?: boolean;
  readonly lines: number;
  readonly json?: boolean;
}

interface LogLine {
  readonly time: string;
  readonly raw: string;
  readonly text: string;
}

/** A line that is no record, such as one of a stack trace, stays behind the record before it. */
function readLines(brokerId: number, reader: LogReader): LogLine[] {
  let time = '';
  return reader.nextLines().map((raw) => {
    const line = formatLogLine(brokerId, raw);
    time = line.time ?? time;
    return { time, raw: printable(raw), text: line.text };
  });
}

export async function logs(target: number | 'controller' | undefined, flags: LogsFlags): Promise<void> {
  const found = await findCluster(flags);
  let brokers: readonly Broker[] = found.cluster.brokers;
  if (target !== undefined)
    brokers = [target === 'controller' ? await findController(found) : found.cluster.broker(target)];
  const readers = brokers
    .filter(({ logFile }) => existsSync(logFile))
    .map(({ id, logFile }) => ({ id, reader: new LogReader(logFile, flags.lines) }));

  /** False once nobody reads the output. */
  const printNewLines = (limit = Infinity): Promise<boolean> => {
    const lines = readers.flatMap(({ id, reader }) => readLines(id, reader));
    lines.sort((left, right) => Number(left.time > right.time) - Number(left.time < right.time));
    const shown = lines.slice(Math.max(lines.length - limit, 0));
    return write(shown.map((line) => `${flags.json ? line.raw : line.text}\n`).join(''));
  };
  const isRunning = (): Promise<boolean> =>
    found.backend.call('describe', {}).then(
      () => true,
      () => false,
    );

  let goesOn = (await printNewLines(flags.lines)) && flags.follow;
  while (goesOn) {
    await sleep(FOLLOW_INTERVAL_MS);
    // In this order, so that a cluster's last lines are printed.
    const stillRuns = await isRunning();
    goesOn = (await printNewLines()) && stillRuns;
  }
  for (const { reader } of readers) reader.close();
}
