import { formatNumber, type Row } from './results.ts';

function measurement({ median, values, unit }: Row): string {
  const range = [Math.min(...values), Math.max(...values)].map(formatNumber).join('–');
  return `${formatNumber(median)} ${unit}${values.length > 1 ? ` (${range})` : ''}`;
}

/** Odradek and the newest Kafka share a line. Any other system has one of its own, under theirs. */
function figureLines([first, ...others]: readonly Row[]): string[][] {
  if (!first) return [];
  const line = (title: string, rows: readonly Row[]) => {
    const ours = rows.find(({ system }) => !system.startsWith('kafka'));
    const theirs = rows.find(({ system }) => system.startsWith('kafka'));
    return [
      title,
      ours ? measurement(ours) : '',
      theirs ? measurement(theirs) : '',
      theirs?.ratio === undefined ? '' : formatNumber(theirs.ratio),
    ];
  };
  const isPaired = ({ system }: Row) => system === 'kafka-4' && !first.system.startsWith('kafka');
  return [
    line(first.title, [first, ...others.filter(isPaired)]),
    ...others
      .filter((row) => !isPaired(row))
      .map((row) => line(`The same, on the system \`${row.system}\``, [row])),
  ];
}

/** Medians, each with its range. */
export function markdownTable(rows: readonly Row[]): string {
  const header = ['Figure', 'Odradek', 'Kafka', 'Ratio'];
  const titles = [...new Set(rows.map(({ title }) => title))];
  const body = titles.flatMap((title) => figureLines(rows.filter((row) => row.title === title)));
  const widths = header.map((_, column) =>
    Math.max(...[header, ...body].map((cells) => cells[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
