import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker } from '@odradek/cluster';
import { write } from '../admin/common/output.ts';
import { findController } from './broker-action.ts';
import { LogReader } from './log-reader.ts';
import { findCluster, type ClusterChoice } from './registry.ts';

const FOLLOW_INTERVAL_MS = 200;

export interface LogsFlags extends ClusterChoice {
  readonly follow?: boolean;
  readonly lines: number;
  readonly json?: boolean;
}

interface LogLine {
  readonly time: string;
  readonly raw: string;
  readonly text: string;
}

interface LogRecord {
  readonly time?: string;
  readonly level?: string;
  readonly msg?: string;
  readonly broker?: number;
  readonly thread?: string;
  readonly err?: { readonly stack?: string };
}

function parseRecord(raw: string): LogRecord {
  try {
    return raw.startsWith('{') ? (JSON.parse(raw) as LogRecord) : {};
  } catch {
    return {};
  }
}

function formatRecord(brokerId: number, record: LogRecord): string {
  const { time = '', level = '', msg = '', broker, thread = 'main', err, ...fields } = record;
  const details = Object.entries(fields).map(
    ([key, value]) => ` ${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const stack = err ? `\n${err.stack ?? JSON.stringify(err)}` : '';
  return `${time} broker ${brokerId} ${level.toUpperCase().padEnd(5)} [${thread}] ${msg}${details.join('')}${stack}`;
}

/** A line that is no record, such as one of a stack trace, stays behind the record before it. */
function readLines(brokerId: number, reader: LogReader): LogLine[] {
  let time = '';
  return reader.nextLines().map((raw) => {
    const record = parseRecord(raw);
    time = record.time ?? time;
    return { time, raw, text: record.time ? formatRecord(brokerId, record) : `broker ${brokerId} ${raw}` };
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
