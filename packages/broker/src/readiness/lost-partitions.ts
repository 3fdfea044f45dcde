import {
  type ClusterImage,
  type ControllerChannel,
  FindLostPartitions,
  NO_LEADER,
  type PartitionId,
  type TopicPartition,
} from '@odradek/metadata';
import type { Logger } from '@odradek/platform';
import { KafkaError } from '@odradek/protocol';

const TIMEOUT_MS = 2000;
const MAX_NAMED_TOPICS = 20;

export const START_OVER_COMMAND = 'odradek elect --election-type start-over --all-topic-partitions';

export interface LostPartitionsOptions {
  readonly image: ClusterImage;
  readonly controller: ControllerChannel;
  readonly logger: Logger;
  /** This broker's address, for the command. */
  readonly bootstrapServer: string;
}

/** The partitions of this broker that no wait will bring back. Only the controller knows what the other replicas hold. */
export class LostPartitions {
  readonly #options: LostPartitionsOptions;
  #missing: readonly PartitionId[] = [];
  #lost: readonly TopicPartition[] = [];
  #isStale = false;
  #asking: Promise<void> | undefined;

  constructor(options: LostPartitionsOptions) {
    this.#options = options;
  }

  /** As the controller last said. */
  get partitions(): TopicPartition[] {
    const { image } = this.#options;
    return this.#lost.filter(
      ({ topic, partition }) => image.topic(topic)?.partitions[partition]?.leader === NO_LEADER,
    );
  }

  /** `missing` are the replicas whose logs this broker has lost. */
  onMetadataChange(missing: readonly PartitionId[]): void {
    this.#missing = missing;
    this.#isStale = true;
    if (missing.length + this.#lost.length > 0) void this.#refresh();
  }

  /** Anyone may read it, so it names no topic. */
  async findObstacle(): Promise<string | undefined> {
    await this.#refresh();
    const { length } = this.partitions;
    return length > 0 ? this.#describe(length) : undefined;
  }

  #describe(count: number): string {
    return (
      `The logs of ${count} partition(s) are gone from every replica that was in sync, so they have no leader. ` +
      'Restore the log directories, or give the records up and start those partitions over: ' +
      `${START_OVER_COMMAND} --bootstrap-server ${this.#options.bootstrapServer}`
    );
  }

  #refresh(): Promise<void> {
    return (this.#asking ??= this.#askUntilCurrent().finally(() => (this.#asking = undefined)));
  }

  async #askUntilCurrent(): Promise<void> {
    do {
      this.#isStale = false;
      const lost = await this.#ask();
      if (lost && lost.length > this.#lost.length) {
        const topics = [...new Set(lost.map(({ topic }) => topic))].slice(0, MAX_NAMED_TOPICS);
        this.#options.logger.error({ topics }, this.#describe(lost.length));
      }
      this.#lost = lost ?? this.#lost;
    } while (this.#isStale as boolean);
  }

  /** Undefined if the controller does not answer. */
  async #ask(): Promise<readonly TopicPartition[] | undefined> {
    const { image, controller } = this.#options;
    const suspects = this.#missing.flatMap(({ topicId, partition }) => {
      const topic = image.topicById(topicId);
      return topic?.partitions[partition]?.leader === NO_LEADER ? { topic: topic.name, partition } : [];
    });
    if (suspects.length === 0) return [];
    return controller.request(FindLostPartitions, suspects, TIMEOUT_MS).catch((error: unknown) => {
      if (error instanceof KafkaError) return undefined;
      throw error;
    });
  }
}
