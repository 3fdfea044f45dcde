// An operator has written a znode that could not be read.
import {
  isAssignmentUnreadable,
  isStateUnreadable,
  type PartitionState,
  type TopicImage,
} from '@odradek/metadata';
import { distrust, leaveIsr } from '../../decisions/eligibility.ts';
import { NEW_PARTITION } from '../../decisions/partition.ts';
import { loadTopic, unreadablePartition, withoutSharedIds } from '../../store/topic-loader.ts';
import type { ControllerContext } from '../controller-context.ts';

/** No broker's crash was recorded while the state was unreadable, so the greatest log is elected. */
export function restorePartition(context: ControllerContext, topic: TopicImage, found: PartitionState): void {
  const everyone = (): boolean => true;
  context.store.setPartition(topic, {
    ...distrust(leaveIsr(found, everyone), everyone),
    leaderEpoch: found.leaderEpoch + 1,
    partitionEpoch: found.partitionEpoch + 1,
    controllerEpoch: context.claim.controllerEpoch,
  });
}

/** The real topic takes the place of its stand-in. */
export async function restoreTopic(context: ControllerContext, standIn: TopicImage): Promise<void> {
  const { zookeeper, logger, store, image } = context;
  const standIns = [...image.topics()].filter(isAssignmentUnreadable);
  const loaded = await Promise.all(standIns.map(({ name }) => loadTopic(zookeeper, name, logger)));
  const topics = withoutSharedIds(
    loaded.filter((topic) => topic !== undefined),
    logger,
  );
  const found = topics.find(({ name }) => name === standIn.name);
  if (!found || image.topicById(found.id)) return;
  const isStored = (state: PartitionState): boolean =>
    state.partitionEpoch !== NEW_PARTITION && !isStateUnreadable(state);
  const partitions = found.partitions.map((state) =>
    isStored(state) ? unreadablePartition(state.partition, state) : state,
  );
  const topic = { ...found, partitions };
  store.write([], { deletedTopicIds: [standIn.id], topics: [topic] });
  for (const state of found.partitions.filter(isStored)) restorePartition(context, topic, state);
}
