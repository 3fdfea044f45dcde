/** Stands for a figure that was not observed. */
export const UNKNOWN = '–';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const conjunction = new Intl.ListFormat('en-GB');
const clock = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });

export const formatCount = (value: number | null | undefined): string =>
  typeof value === 'number' ? whole.format(value) : UNKNOWN;

export const formatCompact = (value: number): string => compact.format(value);

/** In the unit that suits it: 4.2 ms, 18.1 s, 2 min 5 s, 3 h 20 min. */
export function formatMs(valueMs: number): string {
  if (valueMs < 999.5) return `${(valueMs < 10 ? rough : whole).format(valueMs)} ms`;
  if (valueMs < 59_950) return `${rough.format(valueMs / 1000)} s`;
  const seconds = Math.round(valueMs / 1000);
  const [count, unit, subunit] =
    seconds < 3600 ? [seconds, 'min', 's'] : [Math.round(seconds / 60), 'h', 'min'];
  return `${whole.format(Math.floor(count / 60))} ${unit}${count % 60 === 0 ? '' : ` ${count % 60} ${subunit}`}`;
}

/** Such as "broker 3" or "brokers 1 and 2". */
export const formatBrokers = (ids: readonly number[]): string =>
  `broker${ids.length === 1 ? '' : 's'} ${conjunction.format(ids.map(String))}`;

/** A producer may choose a timestamp that no date can hold. */
export const formatTime = (timeMs: number): string =>
  timeMs < 0 || Number.isNaN(new Date(timeMs).getTime()) ? UNKNOWN : clock.format(timeMs);

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatRate = (perSecond: number): string => `${rough.format(perSecond)}/s`;

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
