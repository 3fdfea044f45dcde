import { type ClusterImage, NO_LEADER } from '@odradek/metadata';

export interface ControllerStatus {
  readonly controllerEpoch: number;
  readonly metadataVersion: number;
  readonly brokerCount: number;
  readonly topicCount: number;
  readonly partitionCount: number;
  readonly offlinePartitionCount: number;
  readonly preferredReplicaImbalanceCount: number;
  readonly eventQueueSize: number;
}

export function summarize(image: ClusterImage): Omit<ControllerStatus, 'eventQueueSize'> {
  const counts = {
    topicCount: 0,
    partitionCount: 0,
    offlinePartitionCount: 0,
    preferredReplicaImbalanceCount: 0,
  };
  for (const { partitions } of image.topics()) {
    counts.topicCount++;
    counts.partitionCount += partitions.length;
    for (const { leader, replicas } of partitions) {
      if (leader === NO_LEADER) counts.offlinePartitionCount++;
      if (leader !== replicas[0]) counts.preferredReplicaImbalanceCount++;
    }
  }
  const { controllerEpoch, version: metadataVersion, brokers } = image;
  return { controllerEpoch, metadataVersion, brokerCount: brokers.length, ...counts };
}
