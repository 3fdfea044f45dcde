import type { Outcome, TopicPartition } from '@odradek/metadata';
import { findImbalance, type TopicAndState } from '../../decisions/leader-balance.ts';
import {
  electPreferredLeader,
  electUncleanLeader,
  isLost,
  startOver,
} from '../../decisions/leader-election.ts';
import { isRefusal } from '../../decisions/partition.ts';
import type { ControllerContext } from '../controller-context.ts';
import { findPartition, handleEach, SUCCESS } from './outcomes.ts';

const ELECTIONS = { preferred: electPreferredLeader, unclean: electUncleanLeader, 'start-over': startOver };

export function electLeaders(
  context: ControllerContext,
  request: { readonly type: keyof typeof ELECTIONS; readonly partitions: readonly TopicPartition[] },
): Promise<Outcome[]> {
  return handleEach(context, request.partitions, (partition) => {
    const found = findPartition(context, partition);
    return isRefusal(found) ? found : elect(context, request.type, found);
  });
}

export function findLostPartitions(
  context: ControllerContext,
  partitions: readonly TopicPartition[],
): Promise<TopicPartition[]> {
  const lost = partitions.filter((partition) => {
    const found = findPartition(context, partition);
    return !isRefusal(found) && isLost(found.state, context.factsOf(found.topic, found.state));
  });
  return Promise.resolve(lost);
}

/** auto.leader.rebalance.enable */
export async function rebalanceLeaders(context: ControllerContext): Promise<void> {
  const percentage = context.local.settings.leaderImbalancePerBrokerPercentage;
  const partitions = findImbalance(context.image.topics(), percentage);
  await handleEach(context, partitions, (partition) => elect(context, 'preferred', partition));
}

function elect(
  context: ControllerContext,
  type: keyof typeof ELECTIONS,
  { topic, state }: TopicAndState,
): Outcome {
  const decided = ELECTIONS[type](state, context.factsOf(topic, state));
  if (isRefusal(decided)) return decided;
  context.reconcile(topic, state, decided);
  return SUCCESS;
}
