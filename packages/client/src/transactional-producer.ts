import {
  AddOffsetsToTxnApi,
  AddPartitionsToTxnApi,
  EndTxnApi,
  ErrorCode,
  InitProducerIdApi,
  type RecordInput,
  type ResponseOf,
} from '@odradek/protocol';
import { Coordinator } from './coordinator.ts';
import type { Outcome } from './errors.ts';
import type { Group } from './groups/group.ts';
import type { KafkaClient } from './kafka-client.ts';
import { byTopic, partitionName, type PartitionOffset, type TopicPartition } from './partitions.ts';

export interface TransactionalIdentity {
  readonly transactionalId: string;
  readonly producerId: number;
  readonly producerEpoch: number;
}

/**
 * One epoch of a transactional id, with one method for each step of the protocol. It does not check their order.
 *
 * A request that got no answer may still arrive, and would count for a later transaction of the same epoch. So after
 * any failure, start another producer.
 */
export class TransactionalProducer {
  readonly identity: TransactionalIdentity;
  readonly #client: KafkaClient;
  readonly #coordinator: Coordinator;
  readonly #sequences = new Map<string, number>();

  /** Fences every earlier producer of the id, and aborts what it left open. With `previous`, only if that is current. */
  static async start(
    client: KafkaClient,
    transactionalId: string,
    transactionTimeoutMs: number,
    previous?: TransactionalIdentity,
  ): Promise<TransactionalProducer> {
    const coordinator: Coordinator = new Coordinator(client, 'Transaction', transactionalId);
    const request = { ...previous, transactionalId, transactionTimeoutMs };
    const granted = await coordinator.ask(InitProducerIdApi, request, (response) => response);
    coordinator.check(granted);
    const { producerId, producerEpoch } = granted;
    return new TransactionalProducer(client, coordinator, { transactionalId, producerId, producerEpoch });
  }

  private constructor(client: KafkaClient, coordinator: Coordinator, identity: TransactionalIdentity) {
    this.identity = identity;
    this.#client = client;
    this.#coordinator = coordinator;
  }

  /** Begins a transaction, if none is open. */
  async addPartitions(partitions: readonly TopicPartition[]): Promise<void> {
    const request = {
      v3AndBelowTransactionalId: this.identity.transactionalId,
      v3AndBelowProducerId: this.identity.producerId,
      v3AndBelowProducerEpoch: this.identity.producerEpoch,
      v3AndBelowTopics: byTopic(partitions, ({ partition }) => partition),
    };
    this.#coordinator.check(await this.#coordinator.ask(AddPartitionsToTxnApi, request, firstRefusal));
  }

  /** To a partition that has been added. Returns the base offset. */
  send(target: TopicPartition, records: readonly RecordInput[]): Promise<number> {
    const baseSequence = this.#sequences.get(partitionName(target)) ?? 0;
    this.#sequences.set(partitionName(target), (baseSequence + records.length) & 0x7fffffff);
    const options = { ...this.identity, baseSequence, isTransactional: true };
    return this.#client.produce(target.topic, target.partition, records, options);
  }

  /** They become the group's if the transaction commits. */
  async sendOffsets(group: Group, offsets: readonly PartitionOffset[]): Promise<void> {
    const request = { ...this.identity, groupId: group.id };
    this.#coordinator.check(await this.#coordinator.ask(AddOffsetsToTxnApi, request, (response) => response));
    await group.commitInTransaction(offsets, this.identity);
  }

  async end(outcome: 'commit' | 'abort'): Promise<void> {
    const request = { ...this.identity, committed: outcome === 'commit' };
    this.#coordinator.check(await this.#coordinator.ask(EndTxnApi, request, (response) => response));
  }
}

/** When one partition is refused, the others are not attempted. */
function firstRefusal({ resultsByTopicV3AndBelow }: ResponseOf<typeof AddPartitionsToTxnApi>): Outcome {
  const codes = resultsByTopicV3AndBelow
    .flatMap(({ resultsByPartition }) =>
      resultsByPartition.map(({ partitionErrorCode }) => partitionErrorCode),
    )
    .filter((code) => code !== ErrorCode.NONE);
  return {
    errorCode: codes.find((code) => code !== ErrorCode.OPERATION_NOT_ATTEMPTED) ?? codes[0] ?? ErrorCode.NONE,
  };
}
