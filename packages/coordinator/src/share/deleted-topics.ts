import { type ClusterImage, isAssignmentUnreadable } from '@odradek/metadata';

/** While some topic's id is unknown, any id may be that one's, and none counts as deleted. */
export function deletedTopicTest(image: ClusterImage): (topicId: string) => boolean {
  let isSure: boolean | undefined;
  return (topicId) =>
    !image.topicById(topicId) && (isSure ??= ![...image.topics()].some(isAssignmentUnreadable));
}
