import { formatNumber, type Row } from './results.ts';
import type { Phase } from './scenario.ts';
import { isOdradek } from './systems.ts';

const SECTIONS: readonly (readonly [string, readonly Phase[]])[] = [
  ['Warm', ['warm']],
  ['Cold', ['cold']],
  ['Other work, and kills', ['steady', 'restarts']],
];

function measurement({ median, values, unit, isUnsettled }: Row): string {
  const range = [Math.min(...values), Math.max(...values)].map(formatNumber).join('–');
  return `${formatNumber(median)} ${unit}${values.length > 1 ? ` (${range})` : ''}${isUnsettled ? ', not levelled off' : ''}`;
}

function comparison({ ratio, efficiency }: Row): string {
  if (ratio === undefined) return '';
  return (
    formatNumber(ratio) + (efficiency === undefined ? '' : `; ${formatNumber(efficiency)} by broker CPU`)
  );
}

function coresUsed({ cpu }: Row): string[] {
  return cpu ? [`${cpu.clientCores.toFixed(1)} + ${cpu.brokerCores.toFixed(1)}`] : [];
}

/** Odradek and the newest Kafka share a line. Any other system has one of its own, under theirs. */
function figureLines([first, ...others]: readonly Row[]): string[][] {
  if (!first) return [];
  const line = (title: string, rows: readonly Row[]) => {
    const ours = rows.find(({ system }) => isOdradek(system));
    const theirs = rows.find(({ system }) => !isOdradek(system));
    return [
      title,
      ours ? measurement(ours) : '',
      theirs ? measurement(theirs) : '',
      theirs ? comparison(theirs) : '',
      rows.flatMap(coresUsed).join(' / '),
    ];
  };
  const isPaired = ({ system }: Row) => system === 'kafka-4' && isOdradek(first.system);
  return [
    line(first.title, [first, ...others.filter(isPaired)]),
    ...others
      .filter((row) => !isPaired(row))
      .map((row) => line(`The same, on the system \`${row.system}\``, [row])),
  ];
}

function markdownTable(rows: readonly Row[]): string {
  const header = ['Figure', 'Odradek', 'Kafka', 'Ratio'];
  if (rows.some(({ cpu }) => cpu)) header.push('Cores: client + brokers');
  const titles = [...new Set(rows.map(({ title }) => title))];
  const body = titles.flatMap((title) => figureLines(rows.filter((row) => row.title === title)));
  return alignedTable(header, body);
}

export function alignedTable(header: readonly string[], body: readonly (readonly string[])[]): string {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...body].map((cells) => cells[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`)
    .join('\n');
}

/** Medians, each with its range. Warm figures and cold ones never share a table. */
export function markdownTables(rows: readonly Row[]): string[] {
  return SECTIONS.flatMap(([heading, phases]) => {
    const own = rows.filter(({ phase }) => phases.includes(phase));
    return own.length === 0 ? [] : [`### ${heading}`, markdownTable(own)];
  });
}
