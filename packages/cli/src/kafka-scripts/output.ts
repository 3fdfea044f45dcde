import { printable } from '@odradek/platform';
import { write } from '../commands/admin/common/output.ts';

/** A list is a line of fields between tabs. */
export type Line = string | readonly string[];

export async function print(lines: readonly Line[]): Promise<void> {
  await write(lines.map((line) => `${[line].flat().map(printable).join('\t')}\n`).join(''));
}

/** Its heading, the least width, and its cell in a row. A missing value is shown as a dash. */
export type Column<Row> = readonly [string, number, (row: Row) => string | number | null | undefined];

/** As Kafka's tools lay one out: each column is padded, and followed by one space. */
export function paddedTable<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): string[] {
  const padded = columns.map(([heading, leastWidth, cell]) => {
    const cells = [heading, ...rows.map((row) => String(cell(row) ?? '-'))];
    const width = leastWidth > 0 ? cells.reduce((max, { length }) => Math.max(max, length), leastWidth) : 0;
    return cells.map((text) => text.padEnd(width));
  });
  return Array.from({ length: rows.length + 1 }, (_, index) => padded.map((cells) => cells[index]).join(' '));
}
