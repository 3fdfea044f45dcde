import {
  AlterPartitionReassignments,
  type Config,
  type ControllerChannel,
  type MetadataCache,
} from '@odradek/metadata';
import { type Clock, type Logger, messageOf, type Timer } from '@odradek/platform';
import { ErrorCode, errorName, KafkaError } from '@odradek/protocol';
import { planReplicaGrowth, replicationFactorFor } from './replica-growth.ts';

/** Brokers tend to start together, so growth waits a moment for the next one. It also paces retries. */
export const GROWTH_DELAY_MS = 500;
const GROWTH_TIMEOUT_MS = 30_000;

export interface TopicCreator {
  /** Resolves with an error code: NONE also if the topic exists. */
  create(topic: {
    name: string;
    partitionCount: number;
    replicationFactor: number;
    config: Config;
  }): Promise<number>;
}

export interface InternalTopicOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly brokerId: number;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly topicCreator: TopicCreator;
  readonly topic: string;
  readonly partitionCount: number;
  /** Undefined follows the size of the cluster. */
  readonly replicationFactor: number | undefined;
  readonly segmentBytes: number;
  /** Besides what makes it a compacted topic. */
  readonly config?: Config;
}

/** For a topic of decisions. A replica that lacked one could reverse it after others had acted on it. */
export function stateTopicConfig(minIsr: number | undefined): Config {
  const config = { 'unclean.leader.election.enable': 'false' };
  return minIsr === undefined ? config : { ...config, 'min.insync.replicas': String(minIsr) };
}

/** Creates a coordinator's compacted topic on first use, and gives it more replicas as brokers arrive. */
export class InternalTopic {
  readonly #options: InternalTopicOptions;
  #growthTimer: Timer | undefined;
  #lastWarning: string | undefined;
  #isClosed = false;

  constructor(options: InternalTopicOptions) {
    this.#options = options;
  }

  /** Throws COORDINATOR_NOT_AVAILABLE, with the reason, if the topic cannot be created now. */
  async ensureExists(): Promise<void> {
    const { metadataCache, topicCreator, topic, partitionCount, segmentBytes } = this.#options;
    if (metadataCache.topic(topic)) return;
    const replicationFactor = this.#options.replicationFactor ?? replicationFactorFor(metadataCache.brokers);
    const config = {
      'cleanup.policy': 'compact',
      'compression.type': 'producer',
      'segment.bytes': String(segmentBytes),
      ...this.#options.config,
    };
    const errorCode = await topicCreator.create({ name: topic, partitionCount, replicationFactor, config });
    if (errorCode === ErrorCode.NONE) return;
    const message =
      `Cannot create ${topic} with ${replicationFactor} replicas on ${metadataCache.brokers.length} ` +
      `live brokers: ${errorName(errorCode)}`;
    this.#warnOnce(message);
    throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
  }

  onMetadataChange(): void {
    if (this.#growthTimer || this.#plan().length === 0) return;
    this.#growthTimer = this.#options.clock.schedule(GROWTH_DELAY_MS, () => {
      void this.#grow().finally(() => {
        this.#growthTimer = undefined;
        this.onMetadataChange();
      });
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#growthTimer?.cancel();
  }

  /** One broker is enough to ask, so it falls to the controller's. */
  #plan(): ReturnType<typeof planReplicaGrowth> {
    const { metadataCache, brokerId, replicationFactor } = this.#options;
    if (this.#isClosed || replicationFactor !== undefined || metadataCache.controllerId !== brokerId)
      return [];
    const topic = metadataCache.topic(this.#options.topic);
    return topic ? planReplicaGrowth(topic, metadataCache.brokers) : [];
  }

  async #grow(): Promise<void> {
    const { controller, logger, topic } = this.#options;
    const reassignments = this.#plan();
    if (reassignments.length === 0) return;
    try {
      const outcomes = await controller.request(
        AlterPartitionReassignments,
        { reassignments },
        GROWTH_TIMEOUT_MS,
      );
      const refusal = outcomes.find(({ errorCode }) => errorCode !== ErrorCode.NONE);
      if (refusal) throw new KafkaError(refusal.errorCode, refusal.errorMessage ?? undefined);
      logger.info(
        `Adding replicas to ${reassignments.length} partitions of ${topic}, as the cluster has grown`,
      );
    } catch (error) {
      this.#warnOnce(`Cannot add replicas to ${topic} yet: ${messageOf(error)}`);
    }
  }

  #warnOnce(message: string): void {
    if (message !== this.#lastWarning) this.#options.logger.warn(message);
    this.#lastWarning = message;
  }
}
