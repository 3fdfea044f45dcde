// Rules on which the controller and the brokers must agree.
import type { ClusterImage } from './cluster-image.ts';
import { type Config, DEFAULT_BROKER_ENTITY, type PartitionState, type TopicImage } from './model.ts';

const MIN_ISR_KEY = 'min.insync.replicas';
const MAX_TOPIC_NAME_LENGTH = 249;

/** min.insync.replicas as it is set for a partition that `leaderId` leads. */
export function configuredMinIsr(image: ClusterImage, topic: TopicImage, leaderId: number): number {
  return (
    minIsrIn(topic.config) ??
    minIsrIn(image.brokerConfig(String(leaderId))) ??
    minIsrIn(image.brokerConfig(DEFAULT_BROKER_ENTITY)) ??
    (image.broker(leaderId) ?? image.broker(image.controllerId))?.defaultMinInsyncReplicas ??
    1
  );
}

/** A value written straight into ZooKeeper has passed no check. */
function minIsrIn(config: Config): number | undefined {
  const value = Number(config[MIN_ISR_KEY]);
  return Number.isInteger(value) && value >= 1 ? value : undefined;
}

/** Below this ISR size the high watermark freezes, and members that leave stay eligible to lead. */
export function effectiveMinIsr(image: ClusterImage, topic: TopicImage, state: PartitionState): number {
  const settledReplicaCount = state.replicas.length - state.addingReplicas.length;
  return Math.min(configuredMinIsr(image, topic, state.leader), settledReplicaCount);
}

/**
 * Whether a broker that has no log for one of its replicas has lost it. It must then report the replica as
 * missing, and not answer for it with an empty log, for as long as the controller counts on its data.
 *
 * `knownVersion` is the highest metadata version that its directories had seen before this update.
 * Empty directories have seen none: for them it is the update's own version.
 */
export function isLogLost(state: PartitionState, brokerId: number, knownVersion: number): boolean {
  const isCountedOn = [state.isr, state.eligibleLeaders, state.lastKnownMembers].some((members) =>
    members.includes(brokerId),
  );
  return isCountedOn && state.originVersion <= knownVersion;
}

/** Why Kafka would refuse the name, or undefined if it is legal. */
export function topicNameProblem(name: string): string | undefined {
  if (name === '') return 'Topic name is invalid: the empty string is not allowed';
  if (name === '.' || name === '..') return `Topic name is invalid: '${name}' is not allowed`;
  if (name.length > MAX_TOPIC_NAME_LENGTH) {
    return `Topic name is invalid: it is longer than ${MAX_TOPIC_NAME_LENGTH} characters`;
  }
  if (!/^[\w.-]+$/.test(name)) {
    return `Topic name is invalid: ${JSON.stringify(name)} has characters other than ASCII letters, digits, '.', '_' and '-'`;
  }
  return undefined;
}
