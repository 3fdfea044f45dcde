// The two znodes above a topic's partitions, as the image says that they should be.
import { type ClusterImage, isAssignmentUnreadable, type TopicImage } from '@odradek/metadata';
import { encodeStateCount, encodeTopicAssignment, ZnodePath } from '@odradek/zookeeper';
import { NEW_PARTITION } from '../decisions/partition.ts';

export interface ZnodeContent {
  readonly path: string;
  readonly data: string;
}

export function assignmentZnode(topic: TopicImage): ZnodeContent {
  return { path: ZnodePath.topic(topic.name), data: encodeTopicAssignment(topic) };
}

export function partitionsZnode({ name, partitions }: TopicImage): ZnodeContent {
  const count = partitions.filter(({ partitionEpoch }) => partitionEpoch !== NEW_PARTITION).length;
  return { path: ZnodePath.partitions(name), data: encodeStateCount(count) };
}

/** For a parent that a write finds deleted. All parents but these two are empty. */
export function parentData(image: ClusterImage, path: string): string {
  const topic = image.topic(path.split('/')[3] ?? '');
  if (!topic || isAssignmentUnreadable(topic)) return '';
  return [assignmentZnode(topic), partitionsZnode(topic)].find((znode) => znode.path === path)?.data ?? '';
}
