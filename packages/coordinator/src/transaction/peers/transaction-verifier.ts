import type { TopicPartition } from '@odradek/metadata';
import { ErrorCode, KafkaError, type TransactionVersion } from '@odradek/protocol';
import type { RpcConnection } from '@odradek/rpc';
import type { TransactionShard } from '../transaction-shard.ts';
import type { PeerLinks } from './peer-links.ts';
import { type VerifyRequest, VerifyTransaction } from './peer-messages.ts';

/** Longer than a coordinator waits for its load, for markers, and then for its log. */
const VERIFY_TIMEOUT_MS = 8000;

export interface VerifierOptions {
  readonly brokerId: number;
  readonly links: Pick<PeerLinks, 'request'>;
  readonly coordinatorOf: (transactionalId: string) => number | undefined;
  readonly shardFor: (transactionalId: string) => Promise<TransactionShard>;
}

/**
 * Lets a leader ask a transaction's coordinator before it appends the first write. A write that the coordinator
 * does not know of would never get a marker, and would hold the partition's last stable offset back for ever.
 */
export class TransactionVerifier {
  readonly #options: VerifierOptions;

  constructor(options: VerifierOptions) {
    this.#options = options;
  }

  /** An error code for each partition: the coordinator's, or NETWORK_EXCEPTION. Never rejects. */
  async verify(
    transactionalId: string,
    producerId: number,
    producerEpoch: number,
    asked: readonly TopicPartition[],
    transactionVersion: TransactionVersion = 1,
  ): Promise<readonly number[]> {
    const { brokerId, links, coordinatorOf } = this.#options;
    const coordinator = coordinatorOf(transactionalId);
    if (coordinator === undefined) return asked.map(() => ErrorCode.COORDINATOR_NOT_AVAILABLE);
    const partitions = asked.map(({ topic, partition }) => ({ topic, partition }));
    const request = { transactionalId, producerId, producerEpoch, partitions, transactionVersion };
    if (coordinator === brokerId) return this.#answer(request);
    const errorCodes = await links.request(coordinator, VerifyTransaction, request, VERIFY_TIMEOUT_MS);
    return errorCodes ?? asked.map(() => ErrorCode.NETWORK_EXCEPTION);
  }

  serve(connection: RpcConnection): void {
    connection.handle(VerifyTransaction, (request) => this.#answer(request));
  }

  async #answer({ partitions, transactionVersion, ...producer }: VerifyRequest): Promise<readonly number[]> {
    try {
      const shard = await this.#options.shardFor(producer.transactionalId);
      if (transactionVersion === 1) return await shard.verify(producer, partitions);
      await shard.addPartitions(producer, partitions, transactionVersion);
      return partitions.map(() => ErrorCode.NONE);
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      return partitions.map(() => error.code);
    }
  }
}
