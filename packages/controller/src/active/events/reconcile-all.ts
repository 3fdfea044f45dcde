import { NO_LEADER, type TopicImage } from '@odradek/metadata';
import { awaitedLogEnds } from '../../decisions/leader-election.ts';
import type { LogEndQuestion } from '../broker-channel.ts';
import type { ControllerContext } from '../controller-context.ts';

/** Runs whenever the facts about any broker change. One pass costs a few reads per healthy partition. */
export async function reconcileAll(context: ControllerContext): Promise<void> {
  await reconcileOrphans(context);
  let leaderlessCount = 0;
  for (const topic of context.image.topics()) leaderlessCount += await reconcileTopic(context, topic);
  if (leaderlessCount > 0) await askForLogEnds(context);
  else for (const { logEnds } of context.channels.values()) logEnds.clear();
}

/** Partitions whose leader is gone serve nobody, so they go before those that have only lost a follower. */
async function reconcileOrphans(context: ControllerContext): Promise<void> {
  if (context.image.brokers.every(({ id }) => context.channels.has(id))) return;
  for (const topic of context.image.topics()) {
    for (const state of topic.partitions) {
      if (!context.channels.has(state.leader)) context.reconcile(topic, state);
      if (context.store.isAhead) await context.store.catchUp();
    }
  }
}

/** Returns how many of its partitions have no leader. */
export async function reconcileTopic(context: ControllerContext, topic: TopicImage): Promise<number> {
  let leaderlessCount = 0;
  for (const state of topic.partitions) {
    if (context.reconcile(topic, state).leader === NO_LEADER) leaderlessCount++;
    if (context.store.isAhead) await context.store.catchUp();
  }
  return leaderlessCount;
}

/** Each answer brings another pass, in which the greatest log may be elected. */
async function askForLogEnds(context: ControllerContext): Promise<void> {
  const questions = new Map<number, LogEndQuestion[]>();
  for (const topic of context.image.topics()) {
    for (const state of topic.partitions) {
      if (state.leader !== NO_LEADER) continue;
      for (const brokerId of awaitedLogEnds(state, context.factsOf(topic, state))) {
        const asked = questions.get(brokerId) ?? [];
        questions.set(brokerId, asked);
        asked.push({ topicId: topic.id, partition: state.partition, leaderEpoch: state.leaderEpoch });
      }
    }
  }
  if (questions.size === 0) return;
  await context.store.flush();
  for (const [brokerId, asked] of questions) void context.channels.get(brokerId)?.askLogEnds(asked);
}
