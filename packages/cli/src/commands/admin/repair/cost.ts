import { partitionName } from '@odradek/client';
import { OFFSETS_TOPIC, SHARE_STATE_TOPIC, TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { describeRanges } from '@odradek/storage';
import type { PartitionState } from '../common/cluster.ts';
import { plural } from '../common/output.ts';
import type { Damage, Ranges } from './damage.ts';

const CONSEQUENCES = new Map([
  [
    OFFSETS_TOPIC,
    'Groups whose latest commits were there fall back to older offsets, or to auto.offset.reset, and deleted groups may return.',
  ],
  [
    TRANSACTION_STATE_TOPIC,
    'Transactional ids whose latest state was there fall back to an older one, or are forgotten. Look for transactions that they left open with "odradek transactions --find-hanging".',
  ],
  [
    SHARE_STATE_TOPIC,
    'Share groups whose latest progress was there get accepted records again. One that has no progress left in a partition gets nothing from it until its offsets are reset.',
  ],
]);
const USUAL_CONSEQUENCE =
  'Consumers skip those offsets. In a compacted topic, older values of their keys may show again.';

export function countOffsets(ranges: Ranges): number {
  return ranges.reduce((sum, { startOffset, endOffset }) => sum + endOffset - startOffset, 0);
}

/** The replicas that could not be asked. */
function absentReplicas({ replicas, offlineReplicas }: PartitionState, { brokers }: Damage): number[] {
  return replicas.filter((id) => !brokers.includes(id) || offlineReplicas.includes(id));
}

/** What it costs to give up these ranges of the leader. */
export function describeCost(state: PartitionState, ranges: Ranges, damage: Damage): string[] {
  const lines = [
    `Accepting the loss gives up at most ${plural(countOffsets(ranges), 'offset')} of ${partitionName(state)} for good: ${describeRanges(ranges)}.`,
    CONSEQUENCES.get(state.topic) ?? USUAL_CONSEQUENCE,
  ];
  const absent = absentReplicas(state, damage);
  const isWaiting = damage.damagedReplicas.some(
    (each) =>
      partitionName(each) === partitionName(state) &&
      each.broker === state.leader &&
      each.repair === 'waiting',
  );
  if (absent.length === 0 && !isWaiting) return lines;
  const who = absent.length > 0 ? `broker ${absent.join(' or ')}` : 'a broker that the leader cannot reach';
  return [
    ...lines,
    `Warning: the replica on ${who} is only away, and may have these records. If it returns before the loss is accepted, they are repaired from it.`,
  ];
}
