import { type KafkaClient, TransactionalProducer } from '@odradek/client';
import { randomBelow } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { type FiledRecord, findFolder, readRecords } from '../checkers/segment-files.ts';
import { demand } from '../checkers/violation.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { COMPACTED, createTopic } from './topics.ts';
import { expecting, insist, keepDoing, type Workload } from './workload.ts';

export const SHORT_TOMBSTONES = { ...COMPACTED, 'segment.bytes': '300', 'delete.retention.ms': '100' };
const TARGET = { topic: 'registry', partition: 0 };
const LIVE_KEY_COUNT = 3;
const TRANSACTION_TIMEOUT_MS = 2000;
/** Beyond those that a coordinator gives out. */
const PRODUCER_ID = 1_000_000;
const AFTER_A_TIMEOUT = [
  ErrorCode.PRODUCER_FENCED,
  ErrorCode.INVALID_PRODUCER_EPOCH,
  ErrorCode.INVALID_TXN_STATE,
];

/**
 * A compacted topic whose tombstones and markers soon go. Keys are written once and then deleted, and every
 * transaction aborts. No replica may end up with a record that has lost what cancels it.
 */
export class DeletionsWorkload implements Workload {
  readonly name = `the work on ${TARGET.topic}`;
  readonly #cluster: SimulatedCluster;
  readonly #client: KafkaClient;
  readonly #hasTransactions: boolean;
  readonly #liveKeys: string[] = [];
  #sequence = 0;
  #abortedCount = 0;

  constructor(cluster: SimulatedCluster, hasTransactions: boolean) {
    this.#cluster = cluster;
    this.#client = cluster.client('registrar');
    this.#hasTransactions = hasTransactions;
  }

  prepare(): Promise<void> {
    return createTopic(this.#client, TARGET.topic, 1, SHORT_TOMBSTONES);
  }

  async run(isOver: () => boolean): Promise<void> {
    await Promise.all([
      keepDoing(this.#cluster, isOver, 120, () => this.#writeOrDelete()),
      this.#hasTransactions && keepDoing(this.#cluster, isOver, 300, () => this.#abort()),
    ]);
    if (this.#hasTransactions) await insist(this.#cluster, async () => Boolean(await this.#startProducer()));
  }

  async verify(): Promise<void> {
    await this.#cluster.untilAtRest();
    for (const { host, broker, files } of this.#cluster.machines) {
      const log = broker?.logManager.allLogs().find(({ topic }) => topic === TARGET.topic);
      const folder = log && findFolder(files, log.directory, log.topicId, log.partition, log.incarnation);
      if (!folder) continue;
      const [held, wanted] = [
        liveKeysIn(readRecords(files, folder, 0, Infinity)).join(),
        this.#liveKeys.toSorted().join(),
      ];
      demand(
        held === wanted,
        () => `${TARGET.topic}: ${host} has the keys ${held}, where only ${wanted} are live`,
      );
    }
  }

  async #writeOrDelete(): Promise<void> {
    const keys = this.#liveKeys;
    const [deleted] =
      keys.length > LIVE_KEY_COUNT
        ? keys.splice(randomBelow(this.#cluster.world.random, keys.length), 1)
        : [];
    const key = deleted ?? `k${this.#sequence}`;
    if (!deleted) keys.push(key);
    const records = [{ key: Buffer.from(key), value: deleted ? null : Buffer.from('live') }];
    const identity = { producerId: PRODUCER_ID, producerEpoch: 0, baseSequence: this.#sequence++ };
    await insist(this.#cluster, async () => {
      await this.#client.produce(TARGET.topic, TARGET.partition, records, identity);
      return true;
    });
  }

  async #abort(): Promise<void> {
    const producer = await this.#startProducer();
    try {
      await producer.addPartitions([TARGET]);
      await producer.send(TARGET, [{ key: Buffer.from('never'), value: Buffer.from('aborted') }]);
      await this.#cluster.sleep(300);
      await producer.end('abort');
      // A later marker of the same producer would make up for one that a replica has missed.
      this.#abortedCount++;
    } catch (error) {
      expecting(AFTER_A_TIMEOUT)(error);
    }
  }

  /** It aborts what its predecessor left open. */
  #startProducer(): Promise<TransactionalProducer> {
    return TransactionalProducer.start(
      this.#client,
      `registrar-${this.#abortedCount}`,
      TRANSACTION_TIMEOUT_MS,
    );
  }
}

/** What a consumer would make of the records: those of a transaction count unless an abort marker follows. */
function liveKeysIn(records: readonly FiledRecord[]): string[] {
  const lastAbort = records.findLast(({ marker }) => marker === 'abort')?.offset ?? -1;
  const values = new Map<string, string>();
  for (const { key, value, offset, marker, producerId } of records.toSorted((a, b) => a.offset - b.offset)) {
    if (!marker && (producerId === undefined || offset > lastAbort)) values.set(key, value);
  }
  return [...values].flatMap(([key, value]) => (value === '' ? [] : key)).sort();
}
