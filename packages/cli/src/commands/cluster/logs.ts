import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatLogLine, type Broker, listLogFiles } from '@odradek/cluster';
import { printable, UserError } from '@odradek/platform';
import { notify, write } from '../admin/common/output.ts';
import { findController } from './find-controller.ts';
import { LogReader } from './log-reader.ts';
import type { ClusterChoice } from './local-command.ts';
import { describeAbsence, findKeptData, type FoundCluster, lookForCluster } from './registry.ts';

const FOLLOW_INTERVAL_MS = 200;

interface LogsFlags extends ClusterChoice {
  readonly dataDir?: string;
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

interface LogSource {
  readonly files: readonly Pick<Broker, 'id' | 'logFile'>[];
  /** Whether more may be written. */
  isRunning(): Promise<boolean>;
}

type Target = number | 'controller' | undefined;

async function ofCluster({ cluster, backend }: FoundCluster, target: Target): Promise<LogSource> {
  const only = target === 'controller' ? (await findController(cluster)).id : target;
  return {
    files: only === undefined ? cluster.brokers : [cluster.broker(only)],
    isRunning: () =>
      backend.call('describe', {}).then(
        () => true,
        () => false,
      ),
  };
}

function ofDirectory(directory: string, target: Target, mayGrow: boolean): LogSource {
  if (target === 'controller')
    throw new UserError('Only a running cluster has a controller. Name a broker by its id.');
  const files = listLogFiles(directory).filter(({ id }) => id === (target ?? id));
  if (files.length === 0)
    throw new UserError(
      `${directory} holds no log of ${target === undefined ? 'any broker' : `broker ${target}`}.`,
    );
  return { files, isRunning: () => Promise.resolve(mayGrow) };
}

async function findSource(target: Target, flags: LogsFlags): Promise<LogSource> {
  if (flags.dataDir !== undefined) return ofDirectory(flags.dataDir, target, true);
  const found = await lookForCluster(flags);
  if (found) return ofCluster(found, target);
  const directory = findKeptData(flags);
  if (directory === undefined)
    throw new UserError(`${describeAbsence(flags)} Logs outlive a cluster only in its --data-dir.`);
  notify(`The cluster has stopped. Its logs are in ${directory}.`);
  return ofDirectory(directory, target, false);
}

export async function logs(target: Target, flags: LogsFlags): Promise<void> {
  const source = await findSource(target, flags);
  const readers = source.files
    .filter(({ logFile }) => existsSync(logFile))
    .map(({ id, logFile }) => ({ id, reader: new LogReader(logFile, flags.lines) }));

  /** False once nobody reads the output. */
  const printNewLines = (limit = Infinity): Promise<boolean> => {
    const lines = readers.flatMap(({ id, reader }) => readLines(id, reader));
    lines.sort((left, right) => Number(left.time > right.time) - Number(left.time < right.time));
    const shown = lines.slice(Math.max(lines.length - limit, 0));
    return write(shown.map((line) => `${flags.json ? line.raw : line.text}\n`).join(''));
  };

  let goesOn = (await printNewLines(flags.lines)) && flags.follow;
  while (goesOn) {
    await sleep(FOLLOW_INTERVAL_MS);
    // In this order, so that a cluster's last lines are printed.
    const stillRuns = await source.isRunning();
    goesOn = (await printNewLines()) && stillRuns;
  }
  for (const { reader } of readers) reader.close();
}
