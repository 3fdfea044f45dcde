import type { RecordsRequest } from '../../query-messages.ts';
import { parseWhole } from './format.ts';

/** As typed. `at` is the offset or the local time that `from` asks for. */
export type RecordsForm = Readonly<Record<'topic' | 'partition' | 'from' | 'at' | 'search', string>>;

/** The request, or else what the form lacks. */
export function toRequest({ topic, search, ...form }: RecordsForm): RecordsRequest | string {
  const partition = parseWhole(form.partition);
  if (partition === undefined && form.partition.trim() !== '')
    return 'A partition is a whole number, 0 or more.';
  const request = { topic, partition, search };
  switch (form.from) {
    case 'start':
      return { ...request, from: 'start' };
    case 'offset': {
      const offset = parseWhole(form.at);
      return offset === undefined
        ? 'Give an offset: a whole number, 0 or more.'
        : { ...request, from: { offset } };
    }
    case 'time': {
      const timeMs = new Date(form.at).getTime();
      return Number.isNaN(timeMs)
        ? 'Give a date and a time.'
        : { ...request, from: { timeMs: Math.max(timeMs, 0) } };
    }
    default:
      return request;
  }
}
