import type { Bound, CpuUse, Figure, Phase, Scenario } from './scenario.ts';
import { median } from './statistics.ts';
import { isOdradek, KAFKA_AT_DEFAULTS, type SystemName } from './systems.ts';

export interface Sample {
  readonly scenario: string;
  readonly figure: string;
  readonly system: SystemName;
  readonly value: number;
  readonly cpu?: CpuUse;
  /** It is meant to be warm, but the system was still gaining when its warm-up had to end. */
  readonly isUnsettled?: boolean;
}

export type Target = Bound & { readonly of: 'ratio' | 'median' | 'efficiency'; readonly isMet: boolean };

export interface Row {
  readonly scenario: string;
  readonly phase: Phase;
  readonly title: string;
  readonly unit: string;
  readonly system: SystemName;
  readonly values: readonly number[];
  readonly median: number;
  /** Odradek's median over this system's. */
  readonly ratio?: number;
  readonly cpu?: CpuUse;
  /** Only where the client bounds Odradek's rate: the ratio of what a second of the brokers' CPU gets done. */
  readonly efficiency?: number;
  readonly isUnsettled: boolean;
  readonly target?: Target;
}

const BUSY_CORE = 0.9;

function isClientBound({ clientCores, brokerCores }: CpuUse): boolean {
  return clientCores >= BUSY_CORE && clientCores > brokerCores;
}

function holds(bound: Bound, value: number): boolean {
  return 'atMost' in bound ? value <= bound.atMost : value >= bound.atLeast;
}

function judge({ value, ratio }: Figure, row: Row, isSubject: boolean): Target | undefined {
  if (isSubject && value) return { ...value, of: 'median', isMet: holds(value, row.median) };
  if (row.ratio !== undefined && ratio && KAFKA_AT_DEFAULTS.includes(row.system)) {
    const of = row.efficiency === undefined ? 'ratio' : 'efficiency';
    return { ...ratio, of, isMet: holds(ratio, row.efficiency ?? row.ratio) };
  }
  return undefined;
}

function compare(subject: Row, other: Row): Row {
  const ratio = subject.median / other.median;
  if (!subject.cpu || !other.cpu || !isClientBound(subject.cpu)) return { ...other, ratio };
  return { ...other, ratio, efficiency: subject.cpu.perBrokerSecond / other.cpu.perBrokerSecond };
}

function medianCpuUse(samples: readonly Sample[]): CpuUse | undefined {
  const all = samples.flatMap(({ cpu }) => cpu ?? []);
  if (all.length === 0) return undefined;
  const of = (key: keyof CpuUse) => median(all.map((each) => each[key]));
  return {
    clientCores: of('clientCores'),
    brokerCores: of('brokerCores'),
    perBrokerSecond: of('perBrokerSecond'),
  };
}

function figureRows(scenario: Scenario, figure: Figure, samples: readonly Sample[]): Row[] {
  const rows = [...scenario.systems, ...(scenario.optionalSystems ?? [])].flatMap((system): Row[] => {
    const own = samples.filter((sample) => sample.system === system);
    if (own.length === 0) return [];
    const values = own.map(({ value }) => value);
    return [
      {
        scenario: scenario.name,
        phase: scenario.phase,
        title: figure.title,
        unit: figure.unit,
        system,
        values,
        median: median(values),
        cpu: medianCpuUse(own),
        isUnsettled: own.some(({ isUnsettled }) => isUnsettled),
      },
    ];
  });
  const subject = rows.find(({ system }) => system === scenario.systems[0]);
  return rows.map((row) => {
    const compared = subject && !isOdradek(row.system) ? compare(subject, row) : row;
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

/** A line for each target that is missed, or is met only against a Kafka that was still gaining. */
export function misses(rows: readonly Row[]): string[] {
  return rows.flatMap(({ title, system, ratio = NaN, efficiency = NaN, median, isUnsettled, target }) => {
    if (!target) return [];
    if (target.isMet) return isUnsettled ? [`Not proven: ${title}: ${system} had not levelled off`] : [];
    const reached = {
      median: formatNumber(median),
      ratio: `${formatNumber(ratio)} of ${system}`,
      efficiency: `${formatNumber(efficiency)} of ${system} for the same broker CPU`,
    }[target.of];
    return `Missed: ${title}: ${reached}, and the target is ${describeBound(target)}`;
  });
}
