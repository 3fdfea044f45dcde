import assert from 'node:assert/strict';
import {
  AddOffsetsToTxnApi,
  AddPartitionsToTxnApi,
  type Api,
  DescribeTransactionsApi,
  EndTxnApi,
  InitProducerIdApi,
  lastApiVersionOfTransactions1,
  transactionVersionOf,
} from '@odradek/protocol';
import { batchOf, produceRequest, type Session, versionsOf } from './session.ts';

export interface Identity {
  readonly transactionalId: string;
  readonly producerId: number;
  readonly producerEpoch: number;
}

export const TRANSACTION_TIMEOUT_MS = 300_000;

export const inTransactions1 = (api: Api) => ({ version: lastApiVersionOfTransactions1(api) });

export const versionsInTransactions = (transactionVersion: 1 | 2, api: Api, from?: number) =>
  versionsOf(api, from).filter((version) => transactionVersionOf(api, version) === transactionVersion);

/** In the form of every version. */
export function addingPartitions(
  identity: Identity,
  partitionsByTopic: Record<string, number[]>,
  verifyOnly = false,
) {
  const topics = Object.entries(partitionsByTopic).map(([name, partitions]) => ({ name, partitions }));
  return {
    v3AndBelowTransactionalId: identity.transactionalId,
    v3AndBelowProducerId: identity.producerId,
    v3AndBelowProducerEpoch: identity.producerEpoch,
    v3AndBelowTopics: topics,
    transactions: [{ ...identity, verifyOnly, topics }],
  };
}

/** One record. */
export const writing = (
  { transactionalId, ...producer }: Identity,
  topic: string,
  baseSequence: number,
  partition = 0,
) => ({
  ...produceRequest(topic, batchOf(['a'], { ...producer, baseSequence, isTransactional: true }), partition),
  transactionalId,
});

export const committingOffset = (identity: Identity, groupId: string, name: string, partition = {}) => ({
  ...identity,
  groupId,
  topics: [{ name, partitions: [{ committedOffset: 5, committedMetadata: 'note', ...partition }] }],
});

/** Brings a transactional id to the state that a step needs. Only the methods that take a label are steps. */
export class TransactionalProducer {
  identity: Identity;
  readonly #session: Session;

  /** Fences any earlier producer of this id. `label` must be given where there is one. */
  static async start(
    session: Session,
    transactionalId: string,
    { label = transactionalId, transactionTimeoutMs = TRANSACTION_TIMEOUT_MS } = {},
  ) {
    const request = { transactionalId, transactionTimeoutMs };
    const answer = await session.until(InitProducerIdApi, request, ({ errorCode }) => errorCode === 0);
    session.record(label, InitProducerIdApi, answer);
    const { producerId, producerEpoch } = answer;
    return new TransactionalProducer(session, { transactionalId, producerId, producerEpoch });
  }

  private constructor(session: Session, identity: Identity) {
    this.#session = session;
    this.identity = identity;
  }

  async addPartitions(topics: Record<string, number[]>) {
    const answer = await this.#session.send(AddPartitionsToTxnApi, addingPartitions(this.identity, topics));
    assert.equal(answer.resultsByTopicV3AndBelow[0].resultsByPartition[0].partitionErrorCode, 0);
  }

  async addOffsets(groupId: string) {
    assert.equal((await this.#session.send(AddOffsetsToTxnApi, { ...this.identity, groupId })).errorCode, 0);
  }

  async end(committed: boolean) {
    const answer = await this.#session.send(
      EndTxnApi,
      { ...this.identity, committed },
      inTransactions1(EndTxnApi),
    );
    assert.equal(answer.errorCode, 0);
    await this.untilComplete();
  }

  /** In version 2 of transactions. Returns the identity that it had before. */
  async endEpoch(label: string, committed: boolean) {
    const before = this.identity;
    const { producerId, producerEpoch } = await this.#session.ask(label, EndTxnApi, { ...before, committed });
    this.identity = { ...before, producerId, producerEpoch };
    await this.untilComplete();
    return before;
  }

  /** The markers are written after EndTxn is answered. */
  untilComplete() {
    return this.#session.until(
      DescribeTransactionsApi,
      { transactionalIds: [this.identity.transactionalId] },
      ({ transactionStates }) => transactionStates[0].transactionState.startsWith('Complete'),
    );
  }

  describe(label: string) {
    const transactionalIds = [this.identity.transactionalId];
    return this.#session.ask(label, DescribeTransactionsApi, { transactionalIds }, { view: sorted });
  }
}

const sorted = ({ transactionStates: [{ topics, ...state }] }) => ({
  ...state,
  topics: topics.map(({ topic, partitions }) => ({ topic, partitions: partitions.toSorted() })),
});
