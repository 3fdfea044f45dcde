import {
  type ClusterImage,
  DEAD_LETTER_TOPIC_KEY,
  isConfigUnreadable,
  type TopicPartition,
} from '@odradek/metadata';
import { type Clock, type Logger, type Metrics, ThrottledLog } from '@odradek/platform';
import { buildBatch, ErrorCode, errorName, isRetriable, KafkaError } from '@odradek/protocol';
import { ACKS_ALL, type Partition, type ReplicaManager } from '@odradek/replication';
import { defineMethod, type RpcConnection } from '@odradek/rpc';
import type { TopicCreator } from '../../runtime/internal-topic.ts';
import type { PeerLinks } from '../../transaction/peers/peer-links.ts';
import type { InFlightBatch } from '../delivery/in-flight.ts';
import type { Range } from '../ranges.ts';
import type { DeliveryConfig, ShareSettings } from '../settings.ts';
import { type Letter, lettersFor, withCopies } from './letters.ts';

const COMMIT_TIMEOUT_MS = 5000;
const REQUEST_TIMEOUT_MS = COMMIT_TIMEOUT_MS + 1000;
const TOO_LARGE: readonly number[] = [ErrorCode.MESSAGE_TOO_LARGE, ErrorCode.RECORD_LIST_TOO_LARGE];

interface AppendRequest extends TopicPartition {
  /** One batch. */
  readonly payload: readonly Uint8Array[];
}

/** NONE once the batch is committed. */
const AppendDeadLetters = defineMethod<AppendRequest, number>('AppendDeadLetters');

export interface DeadLetterOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly metrics: Metrics;
  readonly brokerId: number;
  readonly settings: Pick<ShareSettings, 'deadLetterPolicy'>;
  readonly metadataCache: ClusterImage;
  readonly replicaManager: Pick<ReplicaManager, 'leaderPartition'>;
  readonly topicCreator: TopicCreator;
  readonly links: Pick<PeerLinks, 'request'>;
}

/**
 * Carries dead letters to the leader of their partition, each at least once. An outage only delays them. As in
 * Kafka, a record that the topic will never take is archived without one.
 */
export class DeadLetterWriter {
  readonly #options: DeadLetterOptions;
  readonly #log: ThrottledLog;
  readonly #counts = { written: 0, dropped: 0 };

  constructor(options: DeadLetterOptions) {
    this.#options = options;
    this.#log = new ThrottledLog(options);
    options.metrics.counter(
      {
        name: 'odradek_share_dead_letters_total',
        help: 'Records for a dead-letter topic, by whether it took them',
        labelNames: ['outcome'],
      },
      () => Object.entries(this.#counts).map(([outcome, value]) => ({ labels: { outcome }, value })),
    );
  }

  /** Gives those of the records that may now be archived: none if it should be tried again. */
  async write(
    groupId: string,
    source: Partition,
    dead: readonly InFlightBatch[],
    config: DeliveryConfig,
  ): Promise<readonly Range[]> {
    const topic = config.deadLetterTopic;
    if (topic === '') return dead;
    let letters: readonly Letter[] = lettersFor(groupId, source, dead, config);
    try {
      await this.#requireUsable(topic);
      if (config.copiesDeadRecords) letters = await withCopies(letters, source);
      letters = await this.#sendSome(topic, source.partition, letters);
      this.#counts.written += letters.length;
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      // Retention has overtaken the read of the copies. The next attempt goes without them.
      if (isRetriable(error.code) || error.code === ErrorCode.OFFSET_OUT_OF_RANGE) return [];
      if (error.code === ErrorCode.INVALID_REPLICATION_FACTOR) {
        this.#log.warn({ group: groupId }, `Dead letters wait for enough brokers to create ${topic}`);
        return [];
      }
      this.#counts.dropped += letters.length;
      this.#log.warn(
        { group: groupId },
        `Archiving records of ${source.name} without dead letters in ${topic}: ${error.message}`,
      );
    }
    return letters.map(({ sourceOffset }) => ({ firstOffset: sourceOffset, lastOffset: sourceOffset }));
  }

  serve(connection: RpcConnection): void {
    connection.handle(AppendDeadLetters, (request) => this.#append(request));
  }

  async #requireUsable(name: string): Promise<void> {
    const { settings, metadataCache, topicCreator } = this.#options;
    const { topicPrefix, creation } = settings.deadLetterPolicy();
    const refusal = (reason: string): KafkaError => new KafkaError(ErrorCode.INVALID_CONFIG, reason);
    if (!name.startsWith(topicPrefix)) throw refusal(`its name does not begin with "${topicPrefix}"`);
    const topic = metadataCache.topic(name);
    if (topic) {
      if (topic.config[DEAD_LETTER_TOPIC_KEY]?.trim().toLowerCase() === 'true') return;
      if (isConfigUnreadable(topic.config)) throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE);
      throw refusal(`it does not have ${DEAD_LETTER_TOPIC_KEY}=true`);
    }
    if (!creation) throw refusal('it does not exist');
    const errorCode = await topicCreator.create({
      name,
      ...creation,
      config: { [DEAD_LETTER_TOPIC_KEY]: 'true' },
    });
    if (errorCode !== ErrorCode.NONE)
      throw new KafkaError(errorCode, `creating it gave ${errorName(errorCode)}`);
  }

  /** Gives the first of the letters, as many as fit in a batch. A record that fits in none is left out of its letter. */
  async #sendSome(
    topic: string,
    sourcePartition: number,
    letters: readonly Letter[],
  ): Promise<readonly Letter[]> {
    const errorCode = await this.#send(topic, sourcePartition, letters);
    if (errorCode === ErrorCode.NONE) return letters;
    const [first, second] = letters;
    if (!TOO_LARGE.includes(errorCode) || !first) throw new KafkaError(errorCode);
    if (second) return this.#sendSome(topic, sourcePartition, letters.slice(0, letters.length >> 1));
    const { key, value, headers } = first.record;
    if (!key && !value) throw new KafkaError(errorCode);
    return this.#sendSome(topic, sourcePartition, [{ ...first, record: { headers } }]);
  }

  async #send(topic: string, sourcePartition: number, letters: readonly Letter[]): Promise<number> {
    const { brokerId, clock, links, metadataCache } = this.#options;
    const partitions = metadataCache.topic(topic)?.partitions ?? [];
    const state = partitions[sourcePartition % partitions.length];
    if (!state) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    const records = letters.map(({ record }) => record);
    const request = {
      topic,
      partition: state.partition,
      payload: [buildBatch(records, { timestamp: clock.nowMs() })],
    };
    if (state.leader === brokerId) return this.#append(request);
    return (
      (await links.request(state.leader, AppendDeadLetters, request, REQUEST_TIMEOUT_MS)) ??
      ErrorCode.NETWORK_EXCEPTION
    );
  }

  async #append({ topic, partition, payload }: AppendRequest): Promise<number> {
    try {
      const leader = this.#options.replicaManager.leaderPartition(topic, partition);
      const { lastOffset } = leader.append(Buffer.concat(payload), ACKS_ALL);
      return await leader.awaitCommitted(lastOffset + 1, COMMIT_TIMEOUT_MS);
    } catch (error) {
      if (error instanceof KafkaError) return error.code;
      throw error;
    }
  }
}
