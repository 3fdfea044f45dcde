// What stands in the image for a znode that the controller could neither read nor rebuild.
import type { Config, PartitionState, TopicImage } from './model.ts';

/** The partition epoch of a partition whose state is unknown. It has no leader, and nothing is decided about it. */
export const UNREADABLE_PARTITION = -2;

const UNREADABLE_CONFIG_KEY = 'odradek.config.unreadable';

/** The defaults might delete what the lost overrides kept. Under these, nothing is deleted. */
export const UNREADABLE_TOPIC_CONFIG: Config = {
  [UNREADABLE_CONFIG_KEY]: 'true',
  'cleanup.policy': '',
  'retention.ms': '-1',
  'retention.bytes': '-1',
};

export const UNREADABLE_BROKER_CONFIG: Config = {
  [UNREADABLE_CONFIG_KEY]: 'true',
  'log.retention.ms': '-1',
  'log.retention.bytes': '-1',
  'unclean.leader.election.enable': 'false',
};

export function isStateUnreadable({ partitionEpoch }: PartitionState): boolean {
  return partitionEpoch === UNREADABLE_PARTITION;
}

/** Its id and its replicas are unknown too, so any log under its name may be one of its own. */
export function isAssignmentUnreadable(topic: TopicImage | undefined): boolean {
  return topic?.partitions[0]?.replicas.length === 0;
}

export function isConfigUnreadable(config: Config): boolean {
  return UNREADABLE_CONFIG_KEY in config;
}

/** Whoever alters an unreadable config makes it a real one. It still deletes nothing, unless they say so. */
export function asReadableConfig(config: Config): Config {
  return Object.fromEntries(Object.entries(config).filter(([key]) => key !== UNREADABLE_CONFIG_KEY));
}
