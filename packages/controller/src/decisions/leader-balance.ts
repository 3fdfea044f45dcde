import type { PartitionState, TopicImage } from '@odradek/metadata';
import { isReassigning } from './reassignment.ts';

export interface TopicAndState {
  readonly topic: TopicImage;
  readonly state: PartitionState;
}

/** The partitions to give back to each broker that has lost more than `percentage` of those it should lead. */
export function findImbalance(topics: Iterable<TopicImage>, percentage: number): TopicAndState[] {
  const byPreferredLeader = new Map<number | undefined, { total: number; ledByOthers: TopicAndState[] }>();
  for (const topic of topics) {
    for (const state of topic.partitions) {
      const [preferred] = state.replicas;
      const share = byPreferredLeader.get(preferred) ?? { total: 0, ledByOthers: [] };
      byPreferredLeader.set(preferred, share);
      share.total++;
      if (state.leader !== preferred && !isReassigning(state)) share.ledByOthers.push({ topic, state });
    }
  }
  return [...byPreferredLeader.values()]
    .filter(({ total, ledByOthers }) => ledByOthers.length * 100 > total * percentage)
    .flatMap(({ ledByOthers }) => ledByOthers);
}
