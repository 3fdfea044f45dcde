import type { Bound, Figure, Scenario } from './scenario.ts';
import { median } from './statistics.ts';
import { KAFKA_AT_DEFAULTS, type SystemName } from './systems.ts';

export interface Sample {
  readonly scenario: string;
  readonly figure: string;
  readonly system: SystemName;
  readonly value: number;
}

export type Target = Bound & { readonly of: 'ratio' | 'median'; readonly isMet: boolean };

export interface Row {
  readonly scenario: string;
  readonly title: string;
  readonly unit: string;
  readonly system: SystemName;
  readonly values: readonly number[];
  readonly median: number;
  /** Odradek's median over this system's. */
  readonly ratio?: number;
  readonly target?: Target;
}

function holds(bound: Bound, value: number): boolean {
  return 'atMost' in bound ? value <= bound.atMost : value >= bound.atLeast;
}

function judge({ value, ratio }: Figure, row: Row, isSubject: boolean): Target | undefined {
  if (isSubject && value) return { ...value, of: 'median', isMet: holds(value, row.median) };
  if (row.ratio !== undefined && ratio && KAFKA_AT_DEFAULTS.includes(row.system)) {
    return { ...ratio, of: 'ratio', isMet: holds(ratio, row.ratio) };
  }
  return undefined;
}

function figureRows(scenario: Scenario, figure: Figure, samples: readonly Sample[]): Row[] {
  const rows = [...scenario.systems, ...(scenario.optionalSystems ?? [])].flatMap((system): Row[] => {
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

function describeBound(bound: Bound): string {
  return 'atMost' in bound ? `≤ ${bound.atMost}` : `≥ ${bound.atLeast}`;
}

/** A line for each target that is missed. */
export function misses(rows: readonly Row[]): string[] {
  return rows.flatMap(({ title, system, ratio = NaN, median, target }) => {
    if (!target || target.isMet) return [];
    const reached = target.of === 'ratio' ? `${formatNumber(ratio)} of ${system}` : formatNumber(median);
    return `Missed: ${title}: ${reached}, and the target is ${describeBound(target)}`;
  });
}
