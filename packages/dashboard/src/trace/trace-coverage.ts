import type { OutputOf } from '@odradek/cluster';

/** A sentence for each reason why the trace may lack requests from after `sinceMs`. */
export function traceLacks(
  { isOff, gaps }: Pick<OutputOf<'requests'>, 'isOff' | 'gaps'>,
  sinceMs: number,
): string[] {
  const brokerIds = gaps
    .filter(({ mayLack, timeMs }) => mayLack === 'any' && timeMs >= sinceMs)
    .map(({ broker }) => broker);
  return [
    ...(isOff ? ['The trace is turned off. "odradek configure-trace --enabled" turns it on.'] : []),
    ...[...new Set(brokerIds)].map(
      (id) => `Broker ${id} was killed or paused while busy, so its last 50 ms of requests may be missing.`,
    ),
  ];
}
