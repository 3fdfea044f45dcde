import type { BrokerInfo } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { type Refusal, refuse } from './partition.ts';

export type PlacedBroker = Pick<BrokerInfo, 'id' | 'rack'>;

export interface PlacementRequest {
  readonly firstPartition: number;
  readonly partitionCount: number;
  readonly replicationFactor: number;
  /** Where in the ring partition 0 leads, and how far from a leader its followers begin. Any whole numbers. */
  readonly start: number;
  readonly shift: number;
}

/**
 * Kafka's placement. Leaders go round a ring in which racks alternate. Followers come at a distance that grows
 * with each lap, so that a dead broker's partitions scatter, and they take unused racks first.
 */
export function placeReplicas(
  brokers: readonly PlacedBroker[],
  request: PlacementRequest,
): number[][] | Refusal {
  const { firstPartition, partitionCount, replicationFactor, start, shift } = request;
  if (!Number.isInteger(replicationFactor) || replicationFactor < 1) {
    return refuse(ErrorCode.INVALID_REPLICATION_FACTOR, 'Replication factor must be larger than 0.');
  }
  if (replicationFactor > brokers.length) {
    return refuse(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      `Replication factor: ${replicationFactor} larger than available brokers: ${brokers.length}.`,
    );
  }
  const racks = new Set(brokers.map(({ rack }) => rack));
  if (racks.has(null) && racks.size > 1) {
    return refuse(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      'Some brokers have a rack and some have none. Set broker.rack on all, or assign the replicas yourself.',
    );
  }
  const ring = alternateRacks(brokers);
  return Array.from({ length: partitionCount }, (_, index) => {
    const partition = firstPartition + index;
    const distance = (shift + Math.floor(partition / ring.length)) * racks.size;
    return pickReplicas(ring, (partition + start) % ring.length, distance, replicationFactor);
  });
}

/** The `start` at which this broker leads partition 0. */
export function ringPosition(brokers: readonly PlacedBroker[], brokerId: number): number {
  return Math.max(
    alternateRacks(brokers).findIndex(({ id }) => id === brokerId),
    0,
  );
}

/** Why the replicas that a user chose will not do, if they will not. */
export function checkReplicas(
  replicas: readonly number[],
  isAvailable: (brokerId: number) => boolean,
): Refusal | undefined {
  const invalid = (problem: string): Refusal => refuse(ErrorCode.INVALID_REPLICA_ASSIGNMENT, problem);
  if (replicas.length === 0) return invalid('A partition needs at least one replica');
  if (new Set(replicas).size < replicas.length)
    return invalid(`Replicas ${replicas.join(',')} name a broker twice`);
  const absent = replicas.find((id) => !isAvailable(id));
  return absent === undefined ? undefined : invalid(`Broker ${absent} is not a live broker`);
}

/** The first broker of each rack, then the second of each, and so on. */
function alternateRacks(brokers: readonly PlacedBroker[]): PlacedBroker[] {
  const rankInRack = ({ id, rack }: PlacedBroker): number =>
    brokers.filter((other) => other.rack === rack && other.id < id).length;
  return brokers
    .map((broker) => ({ broker, rank: rankInRack(broker), rack: broker.rack ?? '' }))
    .sort((left, right) => left.rank - right.rank || (left.rack < right.rack ? -1 : 1))
    .map(({ broker }) => broker);
}

function pickReplicas(
  ring: readonly PlacedBroker[],
  leaderIndex: number,
  distance: number,
  count: number,
): number[] {
  const fromLeader = [...ring.slice(leaderIndex), ...ring.slice(0, leaderIndex)];
  const others = fromLeader.slice(1);
  const turn = others.length > 0 ? distance % others.length : 0;
  const candidates = [...fromLeader.slice(0, 1), ...others.slice(turn), ...others.slice(0, turn)];
  const picked = new Set<number>();
  const usedRacks = new Set<string | null>();
  for (const { id, rack } of candidates) {
    if (picked.size < count && !usedRacks.has(rack)) picked.add(id);
    usedRacks.add(rack);
  }
  for (const { id } of candidates) if (picked.size < count) picked.add(id);
  return [...picked];
}
