import type { Figure, Scenario } from './scenario.ts';
import { median } from './statistics.ts';
import { KAFKA_AT_DEFAULTS, type SystemName } from './systems.ts';

export interface Sample {
  readonly scenario: string;
  readonly figure: string;
  readonly system: SystemName;
  readonly value: number;
}

export interface Row {
  readonly scenario: string;
  readonly title: string;
  readonly unit: string;
  readonly system: SystemName;
  readonly values: readonly number[];
  readonly median: number;
  /** Odradek's median over this system's. */
  readonly ratio?: number;
  readonly target?: { readonly atMost: number; readonly of: 'ratio' | 'median'; readonly isMet: boolean };
}

function judge(figure: Figure, row: Row, isSubject: boolean): Row['target'] {
  if (isSubject && figure.maxValue !== undefined) {
    return { atMost: figure.maxValue, of: 'median', isMet: row.median <= figure.maxValue };
  }
  if (row.ratio !== undefined && figure.maxRatio !== undefined && KAFKA_AT_DEFAULTS.includes(row.system)) {
    return { atMost: figure.maxRatio, of: 'ratio', isMet: row.ratio <= figure.maxRatio };
  }
  return undefined;
}

function figureRows(scenario: Scenario, figure: Figure, samples: readonly Sample[]): Row[] {
  const rows = [...scenario.systems, ...(scenario.slowSystems ?? [])].flatMap((system): Row[] => {
    const values = samples.filter((sample) => sample.system === system).map(({ value }) => value);
    if (values.length === 0) return [];
    return [
      {
        scenario: scenario.name,
        title: figure.title,
        unit: figure.unit,
        system,
        values,
        median: median(values),
      },
    ];
  });
  const subject = rows.find(({ system }) => system === scenario.systems[0]);
  return rows.map((row) => {
    const compared =
      subject && row.system.startsWith('kafka') ? { ...row, ratio: subject.median / row.median } : row;
    return { ...compared, target: judge(figure, compared, row === subject) };
  });
}

export function summarize(scenarios: readonly Scenario[], samples: readonly Sample[]): Row[] {
  return scenarios.flatMap((scenario) =>
    Object.entries(scenario.figures).flatMap(([key, figure]) =>
      figureRows(
        scenario,
        figure,
        samples.filter((sample) => sample.scenario === scenario.name && sample.figure === key),
      ),
    ),
  );
}

export function formatNumber(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function markdownTable(rows: readonly Row[]): string {
  const header = ['Figure', 'System', 'Median', 'Range', 'Odradek ÷ Kafka', 'Target'];
  const body = rows.map(({ title, system, unit, values, ratio, target, ...row }, index) => [
    title === rows[index - 1]?.title ? '' : title,
    system,
    `${formatNumber(row.median)} ${unit}`,
    values.length > 1 ? [Math.min(...values), Math.max(...values)].map(formatNumber).join('–') : '',
    ratio === undefined ? '' : formatNumber(ratio),
    target ? `≤ ${target.atMost}: ${target.isMet ? 'met' : 'missed'}` : '',
  ]);
  const widths = header.map((_, column) =>
    Math.max(...[header, ...body].map((cells) => cells[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
