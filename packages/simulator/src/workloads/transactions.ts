import { type KafkaClient, partitionName, throwIfError, type TopicPartition } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import { ErrorCode, ListOffsetsTimestamp, ListTransactionsApi } from '@odradek/protocol';
import { whyUnstable } from '../checkers/health.ts';
import type { SeenRecord } from '../checkers/record-history.ts';
import { TransactionHistory } from '../checkers/transaction-history.ts';
import { demand } from '../checkers/violation.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { rackOf } from '../world/broker-machine.ts';
import { COMPACTED, createTopic, readToEnd, toSeen } from './topics.ts';
import { type Ending, TransactionalWriter } from './transactional-writer.ts';
import { expecting, insist, keepDoing, type Workload } from './workload.ts';

export const JOURNAL = { topic: 'journal', partition: 0 };
const BALANCES = { topic: 'balances', partition: 0 };
const PARTITIONS = [JOURNAL, BALANCES] as const;
const ENDINGS: readonly Ending[] = [
  ...Array<Ending>(5).fill('commit'),
  'abort',
  'abort',
  'dawdle',
  'zombie',
  'abandon',
  'write late',
];
const OPEN_STATES = ['Ongoing', 'PrepareCommit', 'PrepareAbort'];
const WRITE_PAUSE_MS = 250;
const READ_PAUSE_MS = 200;
const FETCH_SIZES = [1, 200, 1000];
/** Far above the ids that brokers give out. */
const FIRST_PLAIN_PRODUCER_ID = 1e9;

/** Transactions across a plain topic, a compacted one and a group's offsets, among plain writes and readers. */
export class TransactionsWorkload implements Workload {
  readonly name = 'the transactions';
  readonly #cluster: SimulatedCluster;
  readonly #history = new TransactionHistory([partitionName(BALANCES)]);
  readonly #writers: readonly TransactionalWriter[];
  readonly #auditor: KafkaClient;
  #serial = 0;

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    this.#auditor = cluster.client('auditor');
    const shared = { history: this.#history, partitions: PARTITIONS, nextSerial: () => ++this.#serial };
    // Only the first has its links cut.
    const indexOfOlder = cluster.pick([0, 1]);
    this.#writers = [0, 1].map(
      (index) =>
        new TransactionalWriter(cluster, {
          ...shared,
          name: `producer-${index}`,
          transactionVersion: index === indexOfOlder ? 1 : 2,
        }),
    );
  }

  async prepare(): Promise<void> {
    await createTopic(this.#auditor, JOURNAL.topic, 1);
    await createTopic(this.#auditor, BALANCES.topic, 1, COMPACTED);
    await this.#commitOne();
  }

  async run(isOver: () => boolean): Promise<void> {
    const cluster = this.#cluster;
    await Promise.all([
      ...this.#writers.map((writer) =>
        keepDoing(cluster, isOver, WRITE_PAUSE_MS, async () => {
          await writer.transact(cluster.pick(ENDINGS));
          if (cluster.world.random.fraction() < 0.4) await writer.readOffset();
        }),
      ),
      ...PARTITIONS.map((partition) => this.#read(partition, isOver)),
      this.#writePlainly(isOver),
    ]);
  }

  async verify(): Promise<void> {
    const cluster = this.#cluster;
    // First with no traffic, and no producer that could fence an abandoned one.
    await this.#untilNoneIsOpen();
    await this.#commitOne();
    await this.#untilNoneIsOpen();
    await cluster.untilAtRest();

    const reader = cluster.client('auditor', { isolationLevel: 'read_committed' });
    const reads = new Map<string, SeenRecord[]>();
    for (const { topic, partition } of PARTITIONS) {
      const name = partitionName({ topic, partition });
      const endOffset = await this.#auditor.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
      this.#history.observeFinalLog(name, await readToEnd(this.#auditor, topic, partition));
      reads.set(name, await readToEnd(reader, topic, partition, endOffset));
    }
    // An offset that shows tells of a commit, and so does a record, so each is judged after the other.
    for (const writer of this.#writers)
      await insist(this.#cluster, () => writer.readOffset().then(() => true));
    this.#history.observeFinalReads(reads);
    for (const writer of this.#writers)
      await insist(this.#cluster, () => writer.readOffset().then(() => true));
  }

  #commitOne(): Promise<void> {
    return insist(this.#cluster, () => this.#cluster.pick(this.#writers).transact('commit'));
  }

  async #untilNoneIsOpen(): Promise<void> {
    const cluster = this.#cluster;
    await insist(this.#cluster, async () => {
      const leader = cluster.partitions.find(({ topic }) => topic === TRANSACTION_STATE_TOPIC)?.leader ?? -1;
      const listed = await this.#auditor.send(leader, ListTransactionsApi, { stateFilters: OPEN_STATES });
      throwIfError(listed, 'ListTransactions');
      return listed.transactionStates.length === 0;
    });
    await cluster.until(() => whyUnstable(cluster.machines), 10_000);
  }

  #read(target: TopicPartition, isOver: () => boolean): Promise<void> {
    const cluster = this.#cluster;
    const { random } = cluster.world;
    const client = cluster.client('reader', { isolationLevel: 'read_committed' });
    const { topic, partition } = target;
    const name = partitionName(target);
    let position = 0;
    return keepDoing(cluster, isOver, READ_PAUSE_MS, async () => {
      if (random.fraction() < 0.2)
        this.#history.observeStableOffset(
          name,
          await client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST),
        );
      const fromOffset = random.fraction() < 0.6 ? position : randomBelow(random, position + 1);
      const limits = { maxWaitMs: 100, maxBytes: cluster.pick(fromOffset < position ? FETCH_SIZES : [1000]) };
      const rack = rackOf(cluster.pick(cluster.machines).brokerId);
      const fetched = await client
        .fetch(topic, partition, fromOffset, { ...limits, rack })
        .catch((error: unknown) => {
          // The log of a deposed leader may end below what its successor has served.
          expecting(cluster.isLeadershipKnown(topic) ? [] : [ErrorCode.OFFSET_OUT_OF_RANGE])(error);
        });
      if (!fetched) return;
      const { records, nextOffset, lastStableOffset, highWatermark } = fetched;
      demand(
        lastStableOffset <= highWatermark && nextOffset <= Math.max(fromOffset, lastStableOffset),
        () =>
          `${name}: a fetch reached ${nextOffset}, with ${lastStableOffset} stable and ${highWatermark} committed`,
      );
      this.#history.observeStableOffset(name, lastStableOffset);
      this.#history.observeRead(name, fromOffset, nextOffset, records.map(toSeen));
      position = Math.max(position, nextOffset);
    });
  }

  #writePlainly(isOver: () => boolean): Promise<void> {
    const client = this.#cluster.client('producer-2');
    return keepDoing(this.#cluster, isOver, 2 * WRITE_PAUSE_MS, async () => {
      const target = this.#cluster.pick(PARTITIONS);
      const serial = ++this.#serial;
      const write = { partition: partitionName(target), key: 'k0', value: `${serial}#plain` };
      const records = [{ key: Buffer.from(write.key), value: Buffer.from(write.value) }];
      const identity = { producerId: FIRST_PLAIN_PRODUCER_ID + serial, producerEpoch: 0, baseSequence: 0 };
      this.#history.begin(serial);
      this.#history.attemptWrite(serial, write);
      this.#history.acknowledgeWrite(
        write,
        await client.produce(target.topic, target.partition, records, identity),
      );
      this.#history.acknowledgeCommit(serial);
    });
  }
}
