import { START_OVER_COMMAND } from '@odradek/broker';
import type { TopicPartition } from '@odradek/metadata';
import type { BrokerView } from '@odradek/observer';
import type { DamageDescription } from '@odradek/replication';
import { describeRanges } from '@odradek/storage';

/** What one broker has to say about its own disks. */
export function damageLines(
  brokerId: number,
  { damagedReplicas, recentRepairs }: DamageDescription,
  lostPartitions: readonly TopicPartition[],
): Pick<BrokerView, 'damage' | 'repairs'> {
  const losses = lostPartitions.map(({ topic, partition }) => ({
    name: `${topic}-${partition}`,
    problem: `${topic}-${partition} has lost its log on broker ${brokerId}, and no replica in sync has it. To start it over: ${START_OVER_COMMAND}`,
  }));
  return {
    damage: damagedReplicas
      .map(({ topic, partition, ranges, repair, explanation }) => {
        const advice = repair === 'lost' ? '. See "odradek repair"' : '';
        const name = `${topic}-${partition}`;
        return {
          name,
          problem: `${name} is damaged on broker ${brokerId} at offsets ${describeRanges(ranges)}: ${explanation}${advice}`,
        };
      })
      .concat(losses),
    repairs: recentRepairs.map(({ topic, partition, ranges, givenUpRanges, finishedAtMs }) => {
      const loss = givenUpRanges.length > 0 ? `, giving up ${describeRanges(givenUpRanges)}` : '';
      return `${new Date(finishedAtMs).toISOString()} ${topic}-${partition} on broker ${brokerId}, offsets ${describeRanges(ranges)}${loss}`;
    }),
  };
}
