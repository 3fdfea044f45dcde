import { isUtf8 } from 'node:buffer';
import { describeError, type Outcome } from '@odradek/client';
import { printable, printableLines, UserError } from '@odradek/platform';

export type Cell = string | number | boolean | null | undefined | readonly (string | number)[];

/** Resolves once the system has the data. False if the reader has gone, as `head` does when it has enough. */
export function write(data: string | Uint8Array): Promise<boolean> {
  // The callback gets the error. Without a listener, the event would also crash the process.
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', () => undefined);
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => {
      if (!error || (error as NodeJS.ErrnoException).code === 'EPIPE') resolve(!error);
      else reject(new UserError(`Cannot write the output: ${error.message}`));
    });
  });
}

/** Prints `value` with --json, and otherwise the lines. Names are any client's choice, so both are made printable. */
export async function report(
  { json }: { json?: boolean },
  value: unknown,
  lines: readonly string[],
): Promise<void> {
  await write(json ? printableLines(`${JSON.stringify(value, null, 2)}\n`) : joinLines(lines));
}

function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** For the person, not for a pipe. */
export function notify(message: string, furtherLines: readonly string[] = []): void {
  process.stderr.write(joinLines([message, ...furtherLines]));
}

/** Aligned columns under their headings. No rows give no lines. */
export function table<Row>(
  rows: readonly Row[],
  columns: Readonly<Record<string, (row: Row) => Cell>>,
): string[] {
  if (rows.length === 0) return [];
  const headings = Object.keys(columns);
  const grid = [headings, ...rows.map((row) => Object.values(columns).map((cell) => formatCell(cell(row))))];
  const widths = headings.map((_, column) =>
    grid.reduce((max, cells) => Math.max(max, cells[column]?.length ?? 0), 0),
  );
  return grid.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function formatCell(cell: Cell): string {
  return printable(String(cell ?? '')) || '-';
}

/** Blocks of lines with an empty line between them. */
export function paragraphs(blocks: readonly (readonly string[])[]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Throws one error for all the failures among `results`, after the successes have been reported. */
export function throwIfAnyFailed(results: readonly (Outcome & { readonly subject: string })[]): void {
  throwProblems(
    results.filter(({ errorCode }) => errorCode !== 0).map((it) => `${it.subject}: ${describeError(it)}`),
  );
}

export function throwProblems(problems: readonly string[]): void {
  const more = problems.length > 5 ? [`and ${problems.length - 5} more`] : [];
  if (problems.length > 0) throw new UserError(printable([...problems.slice(0, 5), ...more].join('; ')));
}

/** Text where the bytes are text, so that nothing is lost either way. */
export function bytesToJson(bytes: Buffer | null): string | { base64: string } | null {
  if (bytes === null) return null;
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}
