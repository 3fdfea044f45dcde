import type { KafkaClient } from '@odradek/client';
import {
  CreateTopicsApi,
  DeleteRecordsApi,
  DeleteTopicsApi,
  ErrorCode,
  FetchApi,
  readRecords,
  splitBatches,
} from '@odradek/protocol';
import type { StoredPartition } from '../checkers/stored-metadata.ts';
import { demand } from '../checkers/violation.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { checkCodes, keepDoing, type Workload } from './workload.ts';

export const SCRATCH_TOPIC = 'scratch';
const TIMEOUT_MS = 1000;
const FIRST_FETCH_VERSION_WITH_IDS = 13;
const HIGH_WATERMARK = -1;

/**
 * A topic that is written with acks=1, trimmed, deleted and created again. Its records may be lost, but one that
 * was acknowledged before the topic was created must never show in it.
 */
export class ScratchTopicWorkload implements Workload {
  readonly name = `the work on ${SCRATCH_TOPIC}`;
  readonly #cluster: SimulatedCluster;
  readonly #client: KafkaClient;
  /** The ids that the topic has had, oldest first. */
  readonly #topicIds: string[] = [];
  /** For each acknowledged value, how many ids there had been by then. */
  readonly #idCounts = new Map<string, number>();
  #valueCount = 0;

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    this.#client = cluster.client('scribbler', { retryTimeoutMs: 0 });
  }

  prepare(): Promise<void> {
    return Promise.resolve();
  }

  run(isOver: () => boolean): Promise<void> {
    return keepDoing(this.#cluster, isOver, 80, () => {
      const state = this.#current();
      if (!state) return this.#create();
      const draw = this.#cluster.world.random.fraction();
      if (draw < 0.05) return this.#delete();
      if (draw < 0.15) return this.#trim(state);
      return draw < 0.35 ? this.#read(state) : this.#write();
    });
  }

  async verify(): Promise<void> {
    const state = this.#current();
    if (state) await this.#read(state, this.#cluster.client('auditor'));
  }

  #current(): StoredPartition | undefined {
    const state = this.#cluster.partitions.find(({ topic }) => topic === SCRATCH_TOPIC);
    if (state && !this.#topicIds.includes(state.topicId)) this.#topicIds.push(state.topicId);
    return state;
  }

  async #create(): Promise<void> {
    const configs = [{ name: 'segment.bytes', value: '300' }];
    const topics = [{ name: SCRATCH_TOPIC, numPartitions: 1, replicationFactor: 3, configs }];
    const response = await this.#client.sendToAny(CreateTopicsApi, { topics, timeoutMs: TIMEOUT_MS });
    checkCodes('CreateTopics', response, [
      ErrorCode.TOPIC_ALREADY_EXISTS,
      ErrorCode.INVALID_REPLICATION_FACTOR,
    ]);
  }

  async #delete(): Promise<void> {
    const request = { topics: [{ name: SCRATCH_TOPIC }], timeoutMs: TIMEOUT_MS };
    checkCodes('DeleteTopics', await this.#client.sendToAny(DeleteTopicsApi, request));
  }

  async #trim({ leader }: StoredPartition): Promise<void> {
    const topics = [{ name: SCRATCH_TOPIC, partitions: [{ partitionIndex: 0, offset: HIGH_WATERMARK }] }];
    checkCodes(
      'DeleteRecords',
      await this.#client.send(leader, DeleteRecordsApi, { topics, timeoutMs: 100 }),
    );
  }

  async #write(): Promise<void> {
    const value = `${SCRATCH_TOPIC}#${this.#valueCount++}`;
    try {
      await this.#client.produce(SCRATCH_TOPIC, 0, [{ value: Buffer.from(value) }], { acks: 1 });
    } catch (error) {
      await this.#client.metadata([SCRATCH_TOPIC]);
      throw error;
    }
    this.#current();
    this.#idCounts.set(value, this.#topicIds.length);
  }

  async #read({ topicId, leader }: StoredPartition, client = this.#client): Promise<void> {
    const leaderLog = this.#cluster.machines[leader - 1]?.broker?.logManager.getLog(topicId, 0);
    const partitions = [
      { partition: 0, fetchOffset: leaderLog?.logStartOffset ?? 0, partitionMaxBytes: 1000 },
    ];
    const connection = await client.connectionTo(leader);
    const response = await connection.send(
      FetchApi,
      { topics: [{ topicId, partitions }] },
      FIRST_FETCH_VERSION_WITH_IDS,
    );
    checkCodes('Fetch', response, [ErrorCode.OFFSET_OUT_OF_RANGE, ErrorCode.INCONSISTENT_TOPIC_ID]);
    const batches = splitBatches(response.responses[0]?.partitions[0]?.records ?? Buffer.alloc(0));
    for (const { value } of [...batches].flatMap((batch) => readRecords(batch))) {
      demand(
        this.#topicIds.indexOf(topicId) < (this.#idCounts.get(String(value)) ?? Infinity),
        () => `${SCRATCH_TOPIC} (${topicId}) shows ${String(value)}, a record of a deleted topic`,
      );
    }
  }
}
