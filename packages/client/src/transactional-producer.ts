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
 * A transactional id's producer, with one method for each step of the protocol. It does not check their order.
 *
 * In version 1 of the protocol, a request that got no answer may still arrive, and count for a later transaction. So
 * after any failure, start another producer. In version 2 it is enough to abort.
 */
export class TransactionalProducer {
  readonly #client: KafkaClient;
  readonly #coordinator: Coordinator;
  readonly #sequences = new Map<string, number>();
  #identity: TransactionalIdentity;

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
    this.#identity = identity;
    this.#client = client;
    this.#coordinator = coordinator;
  }

  /** In version 2, each `end` changes it. */
  get identity(): TransactionalIdentity {
    return this.#identity;
  }

  /** Begins a transaction, if none is open. Version 2 does without it. */
  async addPartitions(partitions: readonly TopicPartition[]): Promise<void> {
    const request = {
      v3AndBelowTransactionalId: this.identity.transactionalId,
      v3AndBelowProducerId: this.identity.producerId,
      v3AndBelowProducerEpoch: this.identity.producerEpoch,
      v3AndBelowTopics: byTopic(partitions, ({ partition }) => partition),
    };
    this.#coordinator.check(await this.#coordinator.ask(AddPartitionsToTxnApi, request, firstRefusal));
  }

  /** Returns the base offset. */
  send(target: TopicPartition, records: readonly RecordInput[]): Promise<number> {
    const baseSequence = this.#sequences.get(partitionName(target)) ?? 0;
    this.#sequences.set(partitionName(target), (baseSequence + records.length) & 0x7fffffff);
    const options = { ...this.identity, baseSequence, isTransactional: true };
    return this.#client.produce(target.topic, target.partition, records, options);
  }

  /** They become the group's if the transaction commits. */
  async sendOffsets(group: Group, offsets: readonly PartitionOffset[]): Promise<void> {
    const request = { ...this.identity, groupId: group.id };
    if (this.#client.options.transactionVersion === 1)
      this.#coordinator.check(
        await this.#coordinator.ask(AddOffsetsToTxnApi, request, (response) => response),
      );
    await group.commitInTransaction(offsets, this.identity);
  }

  async end(outcome: 'commit' | 'abort'): Promise<void> {
    const request = { ...this.identity, committed: outcome === 'commit' };
    const ended = await this.#coordinator.ask(EndTxnApi, request, (response) => response);
    this.#coordinator.check(ended);
    const { producerId, producerEpoch } = ended;
    if (producerId < 0 || producerEpoch === request.producerEpoch) return;
    this.#identity = { ...this.#identity, producerId, producerEpoch };
    this.#sequences.clear();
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
