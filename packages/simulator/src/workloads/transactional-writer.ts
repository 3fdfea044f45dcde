import {
  Group,
  hasCode,
  type KafkaClient,
  partitionName,
  type TopicPartition,
  type TransactionalIdentity,
  TransactionalProducer,
} from '@odradek/client';
import { OFFSETS_TOPIC } from '@odradek/metadata';
import { messageOf, NetworkError, randomBelow } from '@odradek/platform';
import {
  AddPartitionsToTxnApi,
  EndTxnApi,
  ErrorCode,
  ProduceApi,
  type TransactionVersion,
  TxnOffsetCommitApi,
} from '@odradek/protocol';
import type { TransactionHistory } from '../checkers/transaction-history.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { LateRequests } from './late-requests.ts';
import { expecting } from './workload.ts';

const KEY_COUNT = 4;
const TIMEOUTS_MS = [200, 1000, 1000];
const GIVE_UP_MS = 1000;
const MAX_OPEN_MS = 120;
/** The producer is no longer the current one, or its transaction is not open. */
const REFUSALS = [
  ErrorCode.PRODUCER_FENCED,
  ErrorCode.INVALID_PRODUCER_EPOCH,
  ErrorCode.INVALID_TXN_STATE,
  ErrorCode.TRANSACTION_ABORTABLE,
  ErrorCode.INVALID_PRODUCER_ID_MAPPING,
];
/** After these, a write is not in the log. */
const DEFINITE_WRITE_ERRORS = [...REFUSALS, ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.CONCURRENT_TRANSACTIONS];
/** The share of transactions of which one request arrives during a later one, and the requests that may. */
const LATE_SHARE = 0.5;
const LATE_APIS = [EndTxnApi, EndTxnApi, ProduceApi, TxnOffsetCommitApi, AddPartitionsToTxnApi];

export type Ending = 'commit' | 'abort' | 'dawdle' | 'zombie' | 'abandon' | 'write late';

export interface WriterOptions {
  readonly name: string;
  readonly transactionVersion: TransactionVersion;
  readonly history: TransactionHistory;
  readonly partitions: readonly [TopicPartition, ...TopicPartition[]];
  readonly nextSerial: () => number;
}

/** An application that runs one transaction at a time, and reports each step to the history. */
export class TransactionalWriter {
  readonly #cluster: SimulatedCluster;
  readonly #options: WriterOptions;
  readonly #history: TransactionHistory;
  readonly #late: LateRequests;
  readonly #client: KafkaClient;
  readonly #group: Group;
  readonly #timeoutMs: number;
  /** Of the current transaction: the failures that the client retried. */
  readonly #retried: unknown[] = [];
  #producer: TransactionalProducer | undefined;
  #lastIdentity: TransactionalIdentity | undefined;
  #abandonedCount = 0;
  #valueCount = 0;

  constructor(cluster: SimulatedCluster, options: WriterOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#history = options.history;
    this.#late = new LateRequests(
      cluster.client(options.name, {
        transactionVersion: options.transactionVersion,
        isolationLevel: 'read_committed',
        retryTimeoutMs: GIVE_UP_MS,
        onRetry: (error) => this.#retried.push(error),
      }),
    );
    this.#client = this.#late.client;
    this.#group = new Group(this.#client, options.name);
    this.#timeoutMs = cluster.pick(TIMEOUTS_MS);
  }

  /** Resolves with whether a commit was acknowledged. */
  async transact(ending: Ending): Promise<boolean> {
    const hasOwnEpochs = this.#options.transactionVersion === 2;
    const isKept =
      ['commit', 'abort', 'dawdle'].includes(ending) || (hasOwnEpochs && ending === 'write late');
    this.#retried.length = 0;
    let producer: TransactionalProducer | undefined;
    const serial = this.#options.nextSerial();
    try {
      producer = this.#producer ?? (await this.#start());
      this.#producer = undefined;
      const isCommitted = await this.#play(producer, serial, ending);
      if (isKept && (hasOwnEpochs || !this.#isInDoubt())) this.#producer = producer;
      return isCommitted;
    } catch (error) {
      this.#note(`A transaction fails: ${messageOf(error)}`);
      expecting(REFUSALS)(error);
      if (producer && hasOwnEpochs && isKept && this.#chance(0.7))
        await this.#recover(producer, serial).catch(expecting(REFUSALS));
      return false;
    }
  }

  /** As a consumer that rewinds would. */
  async readOffset(): Promise<void> {
    const { id } = this.#group;
    const atLeast = this.#cluster.isLeadershipKnown(OFFSETS_TOPIC) ? this.#history.committedOffset(id) : -1;
    const [found] = await this.#group.committedOffsets([this.#options.partitions[0]]);
    this.#history.observeOffset(id, found?.offset ?? -1, atLeast);
  }

  async #start(): Promise<TransactionalProducer> {
    const transactionalId = `${this.#options.name}.${this.#abandonedCount}`;
    const previous = this.#chance(0.5) ? this.#lastIdentity : undefined;
    this.#lastIdentity = undefined;
    const producer = await TransactionalProducer.start(
      this.#client,
      transactionalId,
      this.#timeoutMs,
      previous,
    );
    this.#noteGrant(producer.identity);
    return producer;
  }

  #noteGrant(identity: TransactionalIdentity): void {
    this.#history.grantEpoch(identity.transactionalId, identity.producerEpoch);
    this.#lastIdentity = identity;
  }

  /** What version 1 leaves open: a broker cannot tell that a request is late if its retry went to another. */
  #isInDoubt(): boolean {
    const hasChangedBroker = this.#late.hasChangedBroker([EndTxnApi, TxnOffsetCommitApi]);
    return hasChangedBroker && this.#retried.some((error) => error instanceof NetworkError);
  }

  /** In version 2, an abort is all that a producer needs after a failure, whatever is still on its way. */
  async #recover(producer: TransactionalProducer, serial: number): Promise<void> {
    await this.#end(producer, serial, 'abort');
    this.#history.ruleOutCommit(serial, 'its abort was acknowledged');
    this.#note('The producer recovers by an abort');
    this.#producer = producer;
  }

  async #play(producer: TransactionalProducer, serial: number, ending: Ending): Promise<boolean> {
    const { partitions, transactionVersion } = this.#options;
    const { transactionalId, producerEpoch } = producer.identity;
    const targets = this.#chance(0.7) ? partitions : [this.#cluster.pick(partitions)];
    const writeAgain = (): Promise<void> => this.#write(producer, serial, this.#cluster.pick(targets));
    this.#note(`Transaction ${serial} begins, to ${ending}`, producer.identity);
    this.#history.begin(serial, transactionalId, producerEpoch);
    this.#late.delayNext(this.#chance(LATE_SHARE) ? this.#cluster.pick(LATE_APIS) : undefined);
    if (transactionVersion === 1) await producer.addPartitions(targets);
    await allEnded(targets.map((target) => this.#write(producer, serial, target)));
    if (this.#chance(0.4)) {
      this.#history.attemptOffsets(serial, this.#group.id);
      await producer.sendOffsets(this.#group, [{ ...partitions[0], offset: serial }]);
    }
    if (this.#chance(0.8) && this.#late.deliver() > 0)
      this.#note(`Late requests arrive in version ${transactionVersion}`);
    await this.#cluster.sleep(this.#cluster.world.random.fraction() * MAX_OPEN_MS);

    switch (ending) {
      case 'commit':
        if (this.#chance(0.3)) await writeAgain();
        return this.#commit(producer, serial);
      case 'dawdle':
        await this.#cluster.sleep(this.#cluster.world.random.fraction() * this.#timeoutMs);
        return this.#commit(producer, serial);
      case 'zombie':
        this.#lastIdentity = undefined;
        this.#producer = await this.#start();
        if (this.#chance(0.5)) await writeAgain();
        return this.#commit(producer, serial);
      case 'abort':
        await this.#end(producer, serial, 'abort');
        return false;
      case 'write late': {
        // It races the markers, or comes after them. In version 2 it has to leave before the epoch changes.
        const delayMs = transactionVersion === 1 ? this.#cluster.pick([0, 1, 2, 4, 30]) : 0;
        if (transactionVersion === 2 && this.#chance(0.5)) this.#late.delayNext(ProduceApi);
        await allEnded([
          this.#end(producer, serial, 'abort'),
          this.#cluster
            .sleep(delayMs)
            .then(writeAgain)
            .catch((error: unknown) => {
              // Its first attempt may be in the log, and the marker between that and its retry.
              if (this.#retried.length === 0 || !hasCode(error, ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER))
                throw error;
            }),
        ]);
        return false;
      }
      case 'abandon':
        // Nobody takes up its id, so only the timeout can end it.
        this.#abandonedCount++;
        this.#lastIdentity = undefined;
        return false;
    }
  }

  async #write(producer: TransactionalProducer, serial: number, target: TopicPartition): Promise<void> {
    const { random } = this.#cluster.world;
    const writes = Array.from({ length: 1 + randomBelow(random, 2) }, () => ({
      partition: partitionName(target),
      key: `k${randomBelow(random, KEY_COUNT)}`,
      value: `${serial}#${this.#valueCount++}`,
    }));
    for (const write of writes) this.#history.attemptWrite(serial, write);
    const records = writes.map(({ key, value }) => ({ key: Buffer.from(key), value: Buffer.from(value) }));
    const earlierCount = this.#retried.length;
    const baseOffset = await producer.send(target, records).catch((error: unknown) => {
      const failures = [...this.#retried.slice(earlierCount), error];
      if (failures.every((failure) => hasCode(failure, ...DEFINITE_WRITE_ERRORS)))
        for (const write of writes) this.#history.refuseWrite(write);
      throw error;
    });
    writes.forEach((write, index) => this.#history.acknowledgeWrite(write, baseOffset + index));
  }

  async #commit(producer: TransactionalProducer, serial: number): Promise<true> {
    const earlierCount = this.#retried.length;
    this.#history.attemptCommit(serial);
    await this.#end(producer, serial, 'commit').catch((error: unknown) => {
      // The refusal of a retry says nothing about the attempts before it.
      if (this.#retried.length === earlierCount && hasCode(error, ...REFUSALS))
        this.#history.ruleOutCommit(serial, 'its commit was refused');
      throw error;
    });
    this.#history.acknowledgeCommit(serial);
    return true;
  }

  async #end(producer: TransactionalProducer, serial: number, outcome: 'commit' | 'abort'): Promise<void> {
    const earlierCount = this.#retried.length;
    this.#note(`Ending transaction ${serial}: ${outcome}`);
    const before = producer.identity;
    await producer.end(outcome);
    if (producer.identity !== before) this.#noteGrant(producer.identity);
    this.#note(
      `Ended transaction ${serial}: ${outcome}${this.#retried.length > earlierCount ? ', on a retry' : ''}`,
    );
  }

  #chance(probability: number): boolean {
    return this.#cluster.world.random.fraction() < probability;
  }

  #note(message: string, fields?: object): void {
    this.#cluster.world.trace.record(this.#options.name, 'info', message, fields);
  }
}

/** As `Promise.all`, but nothing is still under way when it rejects, and no failure goes unjudged. */
async function allEnded(steps: readonly Promise<void>[]): Promise<void> {
  const failures = (await Promise.allSettled(steps)).flatMap((result) =>
    result.status === 'rejected' ? [result.reason as unknown] : [],
  );
  failures.forEach(expecting(REFUSALS));
  if (failures.length > 0) throw failures[0];
}
