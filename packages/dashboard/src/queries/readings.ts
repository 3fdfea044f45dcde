import { nowMs } from '@odradek/observer';
import type { Coverage } from '../coverage.ts';
import type { PartitionView } from '../messages.ts';
import type { BrokerPoller } from '../observe/broker-poller.ts';
import { count, describeGaps, ranges } from './lists.ts';

type Reading = Pick<BrokerPoller, 'registration' | 'status' | 'detail'>;

export interface Readings {
  readonly brokers: readonly Reading[];
  readonly partitions: ReadonlyMap<string, PartitionView>;
}

/** Undefined if the broker is running, and so is worth asking. */
export function whyNotRunning(brokers: readonly Reading[], id: number): string | undefined {
  const broker = brokers.find(({ registration }) => registration.id === id);
  if (!broker) return `broker ${id} is not registered`;
  const { status } = broker;
  if (status === 'running') return undefined;
  if (status === undefined) return `broker ${id} has not answered yet`;
  return status === 'silent' ? `broker ${id} does not answer` : `broker ${id} is ${status}`;
}

/** Of the oldest of what these brokers have said. */
export function ageOfReadingsMs(brokers: readonly Reading[]): number {
  return Math.max(0, ...brokers.flatMap(({ detail }) => (detail ? nowMs() - detail.atMs : [])));
}

export function coverageOfReadings({ brokers, partitions }: Readings): Coverage {
  // One that had gone before the dashboard started is known only by its replicas.
  const ids = new Set(brokers.map(({ registration }) => registration.id));
  for (const { replicas } of partitions.values()) for (const { brokerId } of replicas) ids.add(brokerId);
  const gaps = [...ids].flatMap((id) => {
    const broker = brokers.find(({ registration }) => registration.id === id);
    if (broker?.detail) return [];
    const status = broker ? (broker.status ?? 'running') : 'not registered';
    return { subject: id, reason: status === 'running' ? 'no answer yet' : status };
  });
  return {
    scope: `Offsets and fetchers of ${ids.size - gaps.length} of ${count(ids.size, 'broker')}.`,
    ageMs: ageOfReadingsMs(brokers),
    unread: describeGaps(gaps, (unread) => `broker${unread.length === 1 ? '' : 's'} ${ranges(unread)}`),
    cut: [],
  };
}
