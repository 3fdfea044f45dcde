import { InvalidArgumentError } from '@commander-js/extra-typings';

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;
const DURATION = /^P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/i;

/** ISO 8601 to milliseconds. As in Kafka's tool, and unlike `Date.parse`, no zone means UTC. */
export function parseDateTime(text: string): number {
  const [, date = '', time = '00:00', zone = 'Z'] = DATE_TIME.exec(text.trim()) ?? [];
  const fullZone = zone
    .toUpperCase()
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours: string, minutes?: string) => `${hours}:${minutes ?? '00'}`);
  const timeMs = Date.parse(`${date}T${time}${fullZone}`);
  // Date.parse takes 30 February for a day in March.
  if (date && timeMs >= 0 && new Date(date).toISOString().startsWith(date)) return timeMs;
  throw new InvalidArgumentError(
    'It must be a time since 1970, such as 2030-01-31T09:00:00 or 2030-01-31T09:00:00+01:00.',
  );
}

/** ISO 8601 to milliseconds. */
export function parseDuration(text: string): number {
  const match = DURATION.exec(text.trim());
  if (!match) throw new InvalidArgumentError('It must be a duration such as PT30S, PT15M or P1DT2H.');
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] = match;
  return Math.round(
    (((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000,
  );
}
