import { isAssignmentUnreadable, type Outcome, type TopicImage } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { NEW_PARTITION, refuse } from '../../decisions/partition.ts';
import { listPartitionZnodes } from '../../store/topic-loader.ts';
import type { ControllerContext } from '../controller-context.ts';
import { handleEach, SUCCESS } from './outcomes.ts';

export function deleteTopics(
  context: ControllerContext,
  { topicIds }: { readonly topicIds: readonly string[] },
): Promise<Outcome[]> {
  return handleEach(context, topicIds, async (id) => {
    if (!context.local.settings.deleteTopicEnable) {
      return refuse(ErrorCode.TOPIC_DELETION_DISABLED, 'Topic deletion is disabled (delete.topic.enable).');
    }
    const topic = context.image.topicById(id);
    if (topic) await deleteTopic(context, topic, false);
    return SUCCESS;
  });
}

/** It waits for no replica: a broker that is down finds the topic's id absent from its next snapshot. */
export async function deleteTopic(
  { store, logger, zookeeper }: ControllerContext,
  topic: TopicImage,
  isMarked: boolean,
): Promise<void> {
  logger.info(`Deleting topic ${topic.name}`);
  const stored = isAssignmentUnreadable(topic)
    ? await listPartitionZnodes(zookeeper, topic.name)
    : topic.partitions
        .filter(({ partitionEpoch }) => partitionEpoch !== NEW_PARTITION)
        .map(({ partition }) => partition);
  store.markTopicDeleted(topic, isMarked);
  await store.removeTopicZnodes(topic.name, stored);
}
