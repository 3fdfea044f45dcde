import { partitionFor } from '@odradek/coordinator';
import type { PartitionView } from '../messages.ts';
import type { BrokerDetail } from '../observe/broker-poller.ts';
import { describeGaps, type Gap } from './lists.ts';
import { ageOfReadingsMs, type Readings, whyNotRunning } from './readings.ts';

interface CoordinatorState {
  readonly partitions: readonly { readonly partition: number; readonly state: string }[];
}

export interface Coordinators<State> {
  readonly states: readonly { readonly brokerId: number; readonly state: State }[];
  readonly ageMs: number;
  /** Whether this broker's word on a group or a transactional id counts. One that was cut off may still claim it. */
  isCoordinator(brokerId: number, key: string): boolean;
  /** The sentences for a coverage: of all keys, or of one. */
  unread(key?: string): string[];
}

/**
 * What the coordinators of an internal topic last said. A broker that says nothing hides nothing once its partitions
 * have moved, and one that answers may still be loading, so what counts is whether each partition is accounted for.
 */
export function readCoordinators<State extends CoordinatorState>(
  { brokers, partitions }: Readings,
  topic: string,
  noun: string,
  stateOf: (detail: BrokerDetail) => State,
): Coordinators<State> {
  const running = brokers.filter(({ status }) => status === 'running');
  const states = running.flatMap(({ registration, detail }) =>
    detail ? { brokerId: registration.id, state: stateOf(detail) } : [],
  );
  const shards = [...partitions.values()].filter((view) => view.topic === topic);
  const leaders = new Map(shards.map(({ partition, leader }) => [partition, leader]));

  function whyUnread({ partition, leader }: PartitionView): string | undefined {
    if (leader === null) return 'there is no leader, and so no coordinator';
    const own = states.find(({ brokerId }) => brokerId === leader)?.state.partitions;
    const state = own?.find((shard) => shard.partition === partition)?.state;
    if (state === 'active') return undefined;
    if (state === 'failed') return `broker ${leader} failed to load them`;
    return whyNotRunning(brokers, leader) ?? `broker ${leader} is taking them over`;
  }
  const gaps = shards.flatMap((shard): Gap<number>[] => {
    const reason = whyUnread(shard);
    return reason === undefined ? [] : [{ subject: shard.partition, reason }];
  });

  return {
    states,
    ageMs: ageOfReadingsMs(running),
    isCoordinator: (brokerId, key) =>
      shards.length === 0 || leaders.get(partitionFor(key, shards.length)) === brokerId,
    unread(key) {
      // The topic may have been made since the partitions were last described.
      if (shards.length === 0 && states.length === 0) return [`Any ${noun}: no broker can be read.`];
      const isInUse = states.some(({ state }) => state.partitions.length > 0);
      if (shards.length === 0 && isInUse && states.length < brokers.length)
        return [`The ${noun} of the brokers that do not answer: no broker has described ${topic}.`];
      if (key === undefined)
        return describeGaps(
          gaps,
          ({ length }) => `the ${noun} in ${length} of the ${shards.length} partitions of ${topic}`,
        );
      const own = gaps.filter(({ subject }) => subject === partitionFor(key, shards.length));
      return describeGaps(own, ([partition]) => `the ${noun} in ${topic}-${partition}`);
    },
  };
}
