import { setTimeout as delay } from 'node:timers/promises';
import { isTransient, partitionName, throwIfError, type TopicPartition } from '@odradek/client';
import { messageOf } from '@odradek/platform';
import {
  buildBatch,
  ErrorCode,
  InitProducerIdApi,
  KafkaError,
  ProduceApi,
  type RecordInput,
} from '@odradek/protocol';
import { BrokerClients, type ClientSecurity, REQUEST_TIMEOUT_MS } from '../broker-clients.ts';
import { nowMs, pollDelayMs } from '../time.ts';
import type { LeaderFinder } from './leader-finder.ts';

/** A write that takes longer than this may have gone to a broker that leads no more. */
const SUSPICION_MS = 50;

interface Written {
  readonly baseOffset: number;
  readonly leaderId: number;
}

/** An idempotent acks=all producer for one partition. It backs off far less than most, to time the cluster and not itself. */
export class PartitionWriter {
  /** Why the current batch is being sent again. */
  problem: string | null = null;
  readonly #target: TopicPartition;
  readonly #finder: LeaderFinder;
  /** Its own, since a broker answers a connection's requests in order. */
  readonly #clients: BrokerClients;
  #identity: { producerId: number; producerEpoch: number; baseSequence: number } | undefined;
  #isClosed = false;

  constructor(target: TopicPartition, finder: LeaderFinder, security: ClientSecurity) {
    this.#clients = new BrokerClients(security);
    this.#target = target;
    this.#finder = finder;
  }

  /** Tries until the batch is acknowledged. Undefined if the writer is closed first. */
  async write(records: readonly RecordInput[]): Promise<Written | undefined> {
    const startMs = nowMs();
    while (!this.#isClosed) {
      try {
        const written = await this.#attempt(records, startMs);
        this.problem = null;
        return written;
      } catch (error) {
        this.problem = messageOf(error);
        // After a refused sequence, say, only a new producer id helps.
        if (error instanceof KafkaError && !isTransient(error)) this.#identity = undefined;
        this.#finder.refresh();
        await delay(pollDelayMs(startMs));
      }
    }
    return undefined;
  }

  close(): void {
    this.#isClosed = true;
    this.#clients.close();
  }

  async #attempt(records: readonly RecordInput[], startMs: number): Promise<Written> {
    const { partition } = this.#target;
    const leader = this.#finder.leaderOf(partition);
    if (!leader?.address)
      throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `${partitionName(this.#target)} has no leader`);
    const lookAround = (): void => {
      timer = setTimeout(lookAround, pollDelayMs(startMs));
      if (this.#finder.leaderOf(partition)?.id === leader.id) this.#finder.refresh();
      else this.#clients.disconnect();
    };
    let timer = setTimeout(lookAround, SUSPICION_MS);
    try {
      return { baseOffset: await this.#produce(leader.address, records), leaderId: leader.id };
    } finally {
      clearTimeout(timer);
    }
  }

  async #produce(address: string, records: readonly RecordInput[]): Promise<number> {
    if (!this.#identity) {
      const response = await this.#clients.send(address, InitProducerIdApi, { transactionalId: null });
      throwIfError(response, 'Getting a producer id');
      this.#identity = {
        producerId: response.producerId,
        producerEpoch: response.producerEpoch,
        baseSequence: 0,
      };
    }
    const identity = this.#identity;
    const { topic, partition } = this.#target;
    const batch = buildBatch(records, { timestamp: Date.now(), ...identity });
    const { responses } = await this.#clients.send(address, ProduceApi, {
      acks: -1,
      timeoutMs: REQUEST_TIMEOUT_MS - 1000,
      topicData: [{ name: topic, partitionData: [{ index: partition, records: batch }] }],
    });
    const result = responses[0]?.partitionResponses[0];
    throwIfError(result, partitionName(this.#target));
    identity.baseSequence = (identity.baseSequence + records.length) & 0x7fffffff;
    return result.baseOffset;
  }
}
