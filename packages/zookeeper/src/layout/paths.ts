/** Kafka's znodes, and under /odradek and /metadata_version, ours. */
export const ZnodePath = {
  cluster: '/cluster',
  clusterId: '/cluster/id',
  controller: '/controller',
  controllerEpoch: '/controller_epoch',
  producerIdBlock: '/latest_producer_id_block',

  brokerIds: '/brokers/ids',
  broker: (id: number): string => `/brokers/ids/${id}`,
  /** Its znode version counts the broker ids that have been generated. */
  brokerSequenceId: '/brokers/seqid',

  topics: '/brokers/topics',
  topic: (topic: string): string => `/brokers/topics/${topic}`,
  partitions: (topic: string): string => `/brokers/topics/${topic}/partitions`,
  partition: (topic: string, partition: number): string => `/brokers/topics/${topic}/partitions/${partition}`,
  partitionState: (topic: string, partition: number): string =>
    `/brokers/topics/${topic}/partitions/${partition}/state`,

  topicConfigs: '/config/topics',
  topicConfig: (topic: string): string => `/config/topics/${topic}`,
  brokerConfigs: '/config/brokers',
  brokerConfig: (entity: string): string => `/config/brokers/${entity}`,
  configChanges: '/config/changes',
  configChange: (name: string): string => `/config/changes/${name}`,

  deleteTopics: '/admin/delete_topics',
  deleteTopic: (topic: string): string => `/admin/delete_topics/${topic}`,
  reassignPartitions: '/admin/reassign_partitions',
  preferredReplicaElection: '/admin/preferred_replica_election',

  /** Its znode version numbers the cluster image, and its data names the last write. */
  metadataVersion: '/metadata_version',
  /** A recent metadata version, from which the numbering goes on if /metadata_version is lost. */
  milestone: '/odradek/milestone',
  /** Holds the version of this layout. */
  format: '/odradek',
  secret: '/odradek/secret',
  /** The registrations that the controller has handled. */
  liveBrokers: '/odradek/live_brokers',
  generations: '/odradek/generations',
  /** Its znode version rises each time the broker registers. Evictions check it, as they cannot a czxid. */
  generation: (id: number): string => `/odradek/generations/${id}`,
} as const;

/** Outermost first, without the root. */
export function ancestorsOf(path: string): string[] {
  const parent = path.slice(0, path.lastIndexOf('/'));
  return parent === '' ? [] : [...ancestorsOf(parent), parent];
}
