import { type ClusterImage, DEFAULT_BROKER_ENTITY, type TopicImage } from '@odradek/metadata';
import type { ControlSettings } from '../settings.ts';

const KEY = 'unclean.leader.election.enable';

/** As this broker would have it if it were the controller. */
export function allowsUncleanElection(
  image: ClusterImage,
  topic: TopicImage,
  { brokerId, uncleanLeaderElectionEnable }: ControlSettings,
): boolean {
  const value =
    topic.config[KEY] ??
    image.brokerConfig(String(brokerId))[KEY] ??
    image.brokerConfig(DEFAULT_BROKER_ENTITY)[KEY];
  return value === undefined ? uncleanLeaderElectionEnable : value.trim().toLowerCase() === 'true';
}
