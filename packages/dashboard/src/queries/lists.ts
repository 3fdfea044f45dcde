import { groupBy, type TopicPartition } from '@odradek/client';
import type { Excerpt, Slice } from '../query-messages.ts';

// Lists made short enough to send and to read, in ways that say what is left out.

const MAX_RANGES = 20;
const MAX_REASONS = 5;

export const byName = new Intl.Collator('en', { numeric: true });

export const count = (total: number, noun: string): string =>
  `${total.toLocaleString('en')} ${noun}${total === 1 ? '' : 's'}`;

export const excerpt = (names: readonly string[], limit: number): Excerpt => ({
  names: names.slice(0, limit),
  total: names.length,
});

/** The last page, if the list has become shorter than `wanted`. */
export function slice<Item>(items: readonly Item[], wanted: number, pageSize: number): Slice<Item> {
  const first = Math.floor(Math.max(0, Math.min(wanted, items.length - 1)) / pageSize) * pageSize;
  return { first, pageSize, total: items.length, items: items.slice(first, first + pageSize) };
}

/** Whether any of the texts has `search` in it, whatever its case. */
export function matcher(search: string): (...texts: readonly (string | null)[]) => boolean {
  const wanted = search.toLowerCase();
  return (...texts) => texts.some((text) => text?.toLowerCase().includes(wanted));
}

/** Such as "0–3, 7". */
export function ranges(numbers: readonly number[]): string {
  const runs: { low: number; high: number }[] = [];
  for (const number of numbers.toSorted((left, right) => left - right)) {
    const run = runs.at(-1);
    if (run && number <= run.high + 1) run.high = number;
    else runs.push({ low: number, high: number });
  }
  const shown = runs
    .slice(0, MAX_RANGES)
    .map(({ low, high }) => (low === high ? `${low}` : `${low}–${high}`));
  const rest = runs.slice(MAX_RANGES).reduce((sum, { low, high }) => sum + high - low + 1, 0);
  return shown.join(', ') + (rest > 0 ? ` and ${rest.toLocaleString('en')} more` : '');
}

/** One name for each topic, such as "orders 0–3, 7". */
export function partitionsByTopic(partitions: readonly TopicPartition[]): string[] {
  return [...groupBy(partitions, ({ topic }) => topic)]
    .map(([topic, members]) => `${topic} ${ranges(members.map(({ partition }) => partition))}`)
    .sort(byName.compare);
}

export const namePartitions = (partitions: readonly number[]): string =>
  `partition${partitions.length === 1 ? '' : 's'} ${ranges(partitions)}`;

/** Something that could not be read, and why, such as "broker 2 is down". */
export interface Gap<Subject> {
  readonly subject: Subject;
  readonly reason: string;
}

/** A sentence for each reason, however many subjects share it. */
export function describeGaps<Subject>(
  gaps: readonly Gap<Subject>[],
  name: (subjects: Subject[]) => string,
): string[] {
  const shared = [...groupBy(gaps, ({ reason }) => reason.replace(/\.$/, ''))];
  const others = shared.splice(MAX_REASONS).flatMap(([, members]) => members);
  if (others.length > 0) shared.push(['other reasons', others]);
  return shared.map(([reason, members]) => {
    const subjects = name(members.map(({ subject }) => subject));
    return `${subjects.charAt(0).toUpperCase()}${subjects.slice(1)}: ${reason}.`;
  });
}
