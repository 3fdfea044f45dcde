/** Stands for a figure that was not observed. */
export const UNKNOWN = '–';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });

export const formatCount = (value: number | null | undefined): string =>
  typeof value === 'number' ? whole.format(value) : UNKNOWN;

export const formatCompact = (value: number): string => compact.format(value);

export const formatMs = (valueMs: number): string => `${(valueMs < 10 ? rough : whole).format(valueMs)} ms`;

/** A producer may choose a timestamp that no date can hold. */
export const formatTime = (timeMs: number): string =>
  timeMs < 0 || Number.isNaN(new Date(timeMs).getTime()) ? UNKNOWN : clock.format(timeMs);

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatRate = (perSecond: number): string => `${rough.format(perSecond)}/s`;

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
