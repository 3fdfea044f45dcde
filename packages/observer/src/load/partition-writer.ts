import { setTimeout as delay } from 'node:timers/promises';
import {
  type ConnectionPool,
  initProducerId,
  isTransient,
  type KafkaClient,
  partitionName,
  produceBatch,
  type ProducerIdentity,
  type TopicPartition,
} from '@odradek/client';
import { buildBatch, ErrorCode, KafkaError, type RecordInput } from '@odradek/protocol';
import { type ClientSecurity, createPool } from '../clients.ts';
import { nowMs, pollDelayMs } from '../time.ts';
import { describeFailure } from '../describe-failure.ts';

/** A write that takes longer than this may have gone to a broker that leads no more. */
const SUSPICION_MS = 50;

interface Written {
  readonly baseOffset: number;
  readonly leaderId: number;
  /** When the attempt that succeeded was sent. */
  readonly attemptAtMs: number;
}

/** An idempotent acks=all producer for one partition. It backs off far less than most, to time the cluster and not itself. */
export class PartitionWriter {
  /** Why the current batch is being sent again. */
  problem: string | null = null;
  readonly #target: TopicPartition;
  readonly #finder: KafkaClient;
  /** Its own, since a broker answers a connection's requests in order. */
  readonly #pool: ConnectionPool;
  #identity: (ProducerIdentity & { baseSequence: number }) | undefined;
  #isClosed = false;

  constructor(target: TopicPartition, finder: KafkaClient, security: ClientSecurity) {
    this.#pool = createPool(security);
    this.#target = target;
    this.#finder = finder;
  }

  /** Tries until the batch is acknowledged. Undefined if the writer is closed first. */
  async write(records: readonly RecordInput[]): Promise<Written | undefined> {
    const startMs = nowMs();
    while (!this.#isClosed) {
      const leaderId = this.#finder.knownLeader(this.#target.topic, this.#target.partition) ?? -1;
      try {
        const written = await this.#attempt(records, leaderId, startMs);
        this.problem = null;
        return written;
      } catch (error) {
        const leader = `Broker ${leaderId}, the last known leader of ${partitionName(this.#target)},`;
        this.problem = describeFailure(error, leader);
        // After a refused sequence, say, only a new producer id helps.
        if (error instanceof KafkaError && !isTransient(error)) this.#identity = undefined;
        this.#finder.askAllBrokers(this.#target.topic);
        await delay(pollDelayMs(startMs));
      }
    }
    return undefined;
  }

  close(): void {
    this.#isClosed = true;
    this.#pool.close();
  }

  async #attempt(records: readonly RecordInput[], leaderId: number, startMs: number): Promise<Written> {
    const { topic, partition } = this.#target;
    const address = this.#finder.knownAddress(leaderId);
    if (!address)
      throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `${partitionName(this.#target)} has no leader`);
    const lookAround = (): void => {
      timer = setTimeout(lookAround, pollDelayMs(startMs));
      if (this.#finder.knownLeader(topic, partition) === leaderId) this.#finder.askAllBrokers(topic);
      else this.#pool.disconnect();
    };
    let timer = setTimeout(lookAround, SUSPICION_MS);
    try {
      const connection = await this.#pool.connect(address);
      const identity = (this.#identity ??= { ...(await initProducerId(connection)), baseSequence: 0 });
      const batch = buildBatch(records, { timestamp: Date.now(), ...identity });
      const attemptAtMs = nowMs();
      const baseOffset = await produceBatch(connection, this.#target, batch);
      identity.baseSequence = (identity.baseSequence + records.length) & 0x7fffffff;
      return { baseOffset, leaderId, attemptAtMs };
    } finally {
      clearTimeout(timer);
    }
  }
}
