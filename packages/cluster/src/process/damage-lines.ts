import type { BrokerView } from '@odradek/observer';
import type { DamageDescription } from '@odradek/replication';
import { describeRanges } from '@odradek/storage';

/** What one broker has to say about its own disks. */
export function damageLines(
  brokerId: number,
  { damagedReplicas, recentRepairs }: DamageDescription,
): Pick<BrokerView, 'damage' | 'repairs'> {
  return {
    damage: damagedReplicas.map(({ topic, partition, ranges, repair, explanation }) => {
      const advice = repair === 'lost' ? '. See "odradek repair"' : '';
      const name = `${topic}-${partition}`;
      return {
        name,
        problem: `${name} is damaged on broker ${brokerId} at offsets ${describeRanges(ranges)}: ${explanation}${advice}`,
      };
    }),
    repairs: recentRepairs.map(({ topic, partition, ranges, givenUpRanges, finishedAtMs }) => {
      const loss = givenUpRanges.length > 0 ? `, giving up ${describeRanges(givenUpRanges)}` : '';
      return `${new Date(finishedAtMs).toISOString()} ${topic}-${partition} on broker ${brokerId}, offsets ${describeRanges(ranges)}${loss}`;
    }),
  };
}
