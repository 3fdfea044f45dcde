import { setTimeout as sleep } from 'node:timers/promises';
import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { type Backend, formatRequest, type InputOf, type TracedRequest } from '@odradek/cluster';
import { printable, UserError } from '@odradek/platform';
import { notify, plural, write } from '../admin/common/output.ts';
import { localCommand } from '../cluster/local-command.ts';
import { addFields, type JsonSchema } from './fields.ts';
import { withInput } from './with-input.ts';

const FOLLOW_INTERVAL_MS = 200;

interface Flags {
  readonly follow?: true;
  readonly pending?: true;
  readonly json?: true;
}

async function printTrace(backend: Backend, filter: InputOf<'requests'>, flags: Flags): Promise<void> {
  const toLine = (entry: TracedRequest): string =>
    `${flags.json ? printable(JSON.stringify(entry)) : formatRequest(entry)}\n`;
  const toldGaps = new Set<string>();
  let trace = await backend.call('requests', filter);
  for (;;) {
    if (trace.dropped > 0)
      notify(`The trace was full, and has dropped ${plural(trace.dropped, 'older request')}.`);
    for (const { broker, timeMs } of trace.gaps.filter(({ mayLack }) => mayLack === 'any')) {
      const message = `The trace may lack what broker ${broker} did just after ${new Date(timeMs).toISOString()}.`;
      if (!toldGaps.has(message)) notify(message);
      toldGaps.add(message);
    }
    const isRead = await write((flags.pending ? trace.pending : trace.requests).map(toLine).join(''));
    if (!isRead || !flags.follow) return;
    await sleep(FOLLOW_INTERVAL_MS);
    try {
      trace = await backend.call('requests', {
        ...filter,
        cursor: trace.cursor,
        atLeast: undefined,
        last: undefined,
      });
    } catch (error) {
      // The filter has been accepted before, so the cluster has stopped.
      if (error instanceof UserError) return;
      throw error;
    }
  }
}

export function traceCommand(summary: string, schema: JsonSchema): CommandUnknownOpts {
  const examples = [
    '--follow',
    '--api Produce --topic orders --json',
    '--error --last 20',
    '--group billing --api OffsetCommit --at-least 1',
  ];
  const command = localCommand('trace', summary, examples)
    .option('-f, --follow', 'keep printing requests as they end, until the cluster stops')
    .addOption(
      new Option(
        '--pending',
        'print the requests that have yet to end, such as those that a fault holds',
      ).conflicts('follow'),
    )
    .option('--json', 'print a JSON object on each line');
  const fields = addFields(command, schema, {});
  return command.action((flags) =>
    withInput(command, 'requests', fields, (backend, filter) => printTrace(backend, filter, flags)),
  );
}
