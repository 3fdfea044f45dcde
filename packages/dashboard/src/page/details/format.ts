import type { Excerpt, GroupView } from '../../query-messages.ts';
import { formatCount, UNKNOWN } from '../format.ts';

const DUMP_ROW_BYTES = 16;

/** Sweden writes dates as ISO 8601 does. */
const dateAndTime = new Intl.DateTimeFormat('sv', {
  year: 'numeric',
  month: '2-digit',
  day: '2-digit',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

export const TIME_ZONE = dateAndTime.resolvedOptions().timeZone;

/** A producer may give no timestamp, or one that no date can hold. */
export function formatTimestamp(timeMs: number): string {
  if (timeMs === -1) return 'none';
  return Number.isNaN(new Date(timeMs).getTime())
    ? `${timeMs} ms`
    : dateAndTime.format(timeMs).replace(',', '.');
}

export function listExcerpt({ names, total }: Excerpt, separator = ', '): string {
  return (
    names.join(separator) + (total > names.length ? ` and ${formatCount(total - names.length)} more` : '')
  );
}

export function formatLag({ min, max }: GroupView['lag']): string {
  if (max === null) return min > 0 ? `at least ${formatCount(min)}` : UNKNOWN;
  if (max === min) return formatCount(min);
  return `${min > 0 ? formatCount(min) : 'up'} to ${formatCount(max)}`;
}

export const spaceHex = (hex: string): string => hex.replace(/..(?!$)/g, '$& ');

/** As `hexdump -C` does. */
export function dumpHex(hex: string): string {
  const rows = hex.match(new RegExp(`.{1,${2 * DUMP_ROW_BYTES}}`, 'g')) ?? [];
  const letter = (digits: string) =>
    digits >= '20' && digits < '7f' ? String.fromCharCode(parseInt(digits, 16)) : '.';
  return rows
    .map((row, index) => {
      const position = (index * DUMP_ROW_BYTES).toString(16).padStart(6, '0');
      return `${position}  ${spaceHex(row).padEnd(3 * DUMP_ROW_BYTES)} ${row.replace(/../g, letter)}`;
    })
    .join('\n');
}

/** With or without the commas that the page writes. Undefined if it is no whole number. */
export function parseWhole(text: string): number | undefined {
  const trimmed = text.trim();
  const value = Number(trimmed.replaceAll(',', ''));
  return /^(\d+|\d{1,3}(,\d{3})+)$/.test(trimmed) && Number.isSafeInteger(value) ? value : undefined;
}
