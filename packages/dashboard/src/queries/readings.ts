import { nowMs } from '@odradek/observer';
import type { Coverage } from '../coverage.ts';
import type { BrokerPoller } from '../observe/broker-poller.ts';
import { count, describeGaps } from './lists.ts';

export type Reading = Pick<BrokerPoller, 'registration' | 'status' | 'detail'>;

/** Undefined if the broker is running, and so is worth asking. */
export function whyNotRunning(brokers: readonly Reading[], id: number): string | undefined {
  const status = brokers.find(({ registration }) => registration.id === id)?.status;
  if (status === 'running') return undefined;
  if (status === undefined) return `broker ${id} has not answered yet`;
  return status === 'silent' ? `broker ${id} does not answer` : `broker ${id} is ${status}`;
}

/** Of the oldest of what these brokers have said. */
export function ageOfReadingsMs(brokers: readonly Reading[]): number {
  return Math.max(0, ...brokers.flatMap(({ detail }) => (detail ? nowMs() - detail.atMs : [])));
}

export function coverageOfReadings(brokers: readonly Reading[]): Coverage {
  const gaps = brokers
    .filter(({ detail }) => !detail)
    .map(({ registration: { id } }) => ({
      subject: id,
      reason: whyNotRunning(brokers, id) ?? 'it has not given them yet',
    }));
  return {
    scope: `Offsets and fetchers of ${brokers.length - gaps.length} of ${count(brokers.length, 'broker')}.`,
    ageMs: ageOfReadingsMs(brokers),
    unread: describeGaps(gaps, (ids) => `those of broker ${ids.join(', ')}`),
    cut: [],
  };
}
