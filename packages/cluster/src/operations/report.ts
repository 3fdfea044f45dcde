import { copyFile, mkdir, open, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { messageOf, UserError } from '@odradek/platform';
import type { TracedRequest } from '../api.ts';
import type { LocalBroker } from '../brokers/local-broker.ts';
import { formatRequest } from '../format-request.ts';
import { formatLogLine } from '../log-format.ts';
import { about, anyText, fields, integer, long, optional, refuse, text, withRule } from '../schema.ts';
import { isRoutine } from '../trace/routine.ts';
import { operation } from './operation.ts';

const DEFAULT_LINES = 20;
const LOG_TAIL_BYTES = 1024 * 1024;

async function logTail({ id, plan }: LocalBroker, lines: number): Promise<string[]> {
  const file = await open(plan.logFile);
  try {
    const start = Math.max((await file.stat()).size - LOG_TAIL_BYTES, 0);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(LOG_TAIL_BYTES), 0, LOG_TAIL_BYTES, start);
    // The first line may be cut.
    const whole = buffer
      .toString('utf8', 0, bytesRead)
      .split('\n')
      .slice(Number(start > 0));
    return whole
      .filter(Boolean)
      .slice(-lines)
      .map((line) => formatLogLine(id, line).text);
  } finally {
    await file.close();
  }
}

function section(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? `${title}: none` : [`${title}:`, ...lines].join('\n').replaceAll('\n', '\n  ');
}

async function keep(
  directory: string,
  report: string,
  requests: readonly TracedRequest[],
  brokers: readonly LocalBroker[],
): Promise<void> {
  try {
    await mkdir(directory, { recursive: true });
    await writeFile(join(directory, 'report.txt'), report);
    await writeFile(
      join(directory, 'requests.jsonl'),
      requests.map((it) => `${JSON.stringify(it)}\n`).join(''),
    );
    for (const { plan } of brokers) await copyFile(plan.logFile, join(directory, basename(plan.logFile)));
  } catch (error) {
    throw new UserError(`Cannot keep the report in ${directory}: ${messageOf(error)}`);
  }
}

export const report = operation({
  summary:
    "Tells what a failed test needs: the problems, the faults, the latest requests and the brokers' logs.",
  input: fields({
    lines: optional(integer(1), `How many of the requests, and of each log. Default: ${DEFAULT_LINES}.`),
    directory: optional(
      // The caller's working directory is not the cluster's.
      withRule(text(), (path) => isAbsolute(path) || refuse('report.directory', 'an absolute path', path)),
      'Also keeps the report, the whole trace and the whole logs at this absolute path.',
    ),
    prefix: optional(text(), 'Only the requests and the faults with this prefix.'),
    cursor: optional(long(), 'Only the requests that have ended since this cursor of the trace.'),
  }),
  output: fields({ text: about(anyText(), 'For a person to read.') }),
  async run(cluster, { lines = DEFAULT_LINES, directory, ...filter }) {
    const [{ problems }] = await Promise.all([cluster.watcher.inspect(), cluster.readTrace()]);
    const { requests, pending, dropped } = cluster.trace.select(filter);
    const latest = requests.filter((request) => !isRoutine(request)).slice(-lines);
    const logs = cluster.brokers.map(async (broker) =>
      section(`Log of broker ${broker.id} (${broker.state})`, await logTail(broker, lines)),
    );
    const shown = `${latest.length} of ${requests.length}${dropped > 0 ? `; ${dropped} entries were dropped` : ''}`;
    const sections = [
      section('Problems', problems),
      section(
        'Faults in force',
        cluster.aimedFaults.inForce(filter.prefix).map((fault) => JSON.stringify(fault)),
      ),
      section(`Requests, without idle polling (${shown})`, latest.map(formatRequest)),
      section('Requests under way', pending.slice(-lines).map(formatRequest)),
      ...(await Promise.all(logs)),
    ];
    const whole = `${sections.join('\n\n')}\n`;
    if (directory !== undefined) await keep(directory, whole, [...requests, ...pending], cluster.brokers);
    return { text: whole };
  },
});
