import { partitionName } from '@odradek/client';
import type { DamageDescription } from '@odradek/replication';
import { describeRanges } from '@odradek/storage';
import type { DamageView } from '../messages.ts';

const MAX_DAMAGED_REPLICAS = 20;
const MAX_REPAIRS = 5;

export function damageView(brokers: readonly (DamageDescription & { brokerId: number })[]): DamageView {
  const replicas = brokers.flatMap(({ brokerId, damagedReplicas }) =>
    damagedReplicas.map((replica) => ({ ...replica, brokerId })),
  );
  const repairs = brokers.flatMap(({ brokerId, recentRepairs }) =>
    recentRepairs.map((repair) => ({ ...repair, brokerId })),
  );
  const place = (replica: (typeof replicas | typeof repairs)[number]) => ({
    partition: partitionName(replica),
    brokerId: replica.brokerId,
    offsets: describeRanges(replica.ranges),
  });
  return {
    replicaCount: replicas.length,
    replicas: replicas
      .sort((a, b) => Number(b.repair === 'lost') - Number(a.repair === 'lost'))
      .slice(0, MAX_DAMAGED_REPLICAS)
      .map((replica) => ({ ...place(replica), repair: replica.repair, explanation: replica.explanation })),
    repairs: repairs
      .sort((a, b) => b.finishedAtMs - a.finishedAtMs)
      .slice(0, MAX_REPAIRS)
      .map((repair) => ({
        ...place(repair),
        givenUpOffsets: describeRanges(repair.givenUpRanges) || null,
        finishedAtMs: repair.finishedAtMs,
      })),
  };
}
