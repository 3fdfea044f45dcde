import { RecordHistory, type SeenRecord } from './record-history.ts';
import { demand } from './violation.ts';

const NOT_ASKED = 'nobody had asked to commit it';

export interface Write {
  /** The partition's name. */
  readonly partition: string;
  readonly key: string;
  readonly value: string;
}

interface KnownWrite extends Write {
  readonly transaction: KnownTransaction;
  offset?: number;
  isRefused?: true;
}

interface KnownTransaction {
  readonly serial: number;
  readonly transactionalId: string;
  readonly producerEpoch: number;
  readonly writes: KnownWrite[];
  /** The group to which it sends its own serial as an offset. */
  groupId?: string;
  /** While this is set, no part of it may show. */
  whyUncommitted: string | undefined;
  /** Once this is set, all of it must show. */
  whyCommitted?: string;
}

interface KnownPartition {
  readonly records: RecordHistory;
  /** Offsets that a read_committed reader has gone past without getting a record. */
  readonly passedOver: Set<number>;
  lastStableOffset: number;
}

/**
 * What transactional producers and their readers were told. Every value is unique, and transactions are numbered as
 * they begin. Events must come in the order in which they happened. Writes may interleave in any way.
 */
export class TransactionHistory {
  readonly #compactedPartitions: readonly string[];
  readonly #transactions = new Map<number, KnownTransaction>();
  readonly #writes = new Map<string, KnownWrite>();
  readonly #partitions = new Map<string, KnownPartition>();
  readonly #grantedEpochs = new Map<string, Set<number>>();
  readonly #committedSerials = new Map<string, number>();

  constructor(compactedPartitions: readonly string[] = []) {
    this.#compactedPartitions = compactedPartitions;
  }

  grantEpoch(transactionalId: string, producerEpoch: number): void {
    const granted = this.#grantedEpochs.get(transactionalId) ?? new Set();
    demand(
      !granted.has(producerEpoch),
      () => `Two producers of ${transactionalId} got epoch ${producerEpoch}`,
    );
    this.#grantedEpochs.set(transactionalId, granted.add(producerEpoch));
  }

  /** A write outside any transaction counts as one that has no id, and whose commit is asked for at once. */
  begin(serial: number, transactionalId = '', producerEpoch = 0): void {
    const whyUncommitted = transactionalId ? NOT_ASKED : undefined;
    this.#transactions.set(serial, { serial, transactionalId, producerEpoch, writes: [], whyUncommitted });
  }

  attemptWrite(serial: number, write: Write): void {
    const known = { ...write, transaction: this.#transaction(serial) };
    known.transaction.writes.push(known);
    this.#writes.set(write.value, known);
  }

  acknowledgeWrite({ partition, key, value }: Write, offset: number): void {
    this.#locate(partition, { offset, key, value });
  }

  /** Each attempt got an error that says that nothing was appended. */
  refuseWrite({ partition, value }: Write): void {
    this.#write(partition, value).isRefused = true;
  }

  attemptOffsets(serial: number, groupId: string): void {
    this.#transaction(serial).groupId = groupId;
  }

  /** Only after all of its writes were acknowledged. */
  attemptCommit(serial: number): void {
    const transaction = this.#transaction(serial);
    transaction.whyUncommitted = this.#whyTooLate(transaction);
  }

  acknowledgeCommit(serial: number): void {
    this.#learnCommitted(this.#transaction(serial), 'its commit was acknowledged');
  }

  /** For when the only attempt to commit was refused, or an abort was acknowledged. */
  ruleOutCommit(serial: number, why: string): void {
    const transaction = this.#transaction(serial);
    transaction.whyUncommitted ??= why;
    this.#demandOneFate(transaction);
  }

  observeStableOffset(partition: string, offset: number): void {
    const known = this.#partition(partition);
    known.lastStableOffset = Math.max(known.lastStableOffset, offset);
  }

  /** All that a read_committed reader got from `fromOffset` up to `nextOffset`. */
  observeRead(
    partition: string,
    fromOffset: number,
    nextOffset: number,
    records: readonly SeenRecord[],
  ): void {
    const given = new Set<number>();
    for (const record of records) {
      const { transaction } = this.#locate(partition, record);
      this.#learnCommitted(
        transaction,
        `${record.value} was read at offset ${record.offset} of ${partition}`,
      );
      given.add(record.offset);
    }
    const { passedOver } = this.#partition(partition);
    for (let offset = fromOffset; offset < nextOffset; offset++)
      if (!given.has(offset)) passedOver.add(offset);
  }

  /** What a read of the group's stable offset that starts now must at least find. */
  committedOffset(groupId: string): number {
    return this.#committedSerials.get(groupId) ?? -1;
  }

  observeOffset(groupId: string, offset: number, atLeast: number): void {
    demand(
      offset >= atLeast,
      () => `${groupId}: the offset of transaction ${atLeast} is lost; found ${offset}`,
    );
    if (offset < 0) return;
    const transaction = this.#transaction(offset);
    demand(transaction.groupId === groupId, () => `${groupId}: nobody sent it offset ${offset}`);
    this.#learnCommitted(transaction, `its offset was read from ${groupId}`);
  }

  /** The whole partition with read_uncommitted, after all writes have ended. */
  observeFinalLog(partition: string, records: readonly SeenRecord[]): void {
    for (const record of records) {
      demand(
        !this.#locate(partition, record).isRefused,
        () => `${partition}: ${record.value} got a definite error, yet it is at offset ${record.offset}`,
      );
    }
  }

  /** Every partition with read_committed, after all transactions have ended. */
  observeFinalReads(reads: ReadonlyMap<string, readonly SeenRecord[]>): void {
    for (const [partition, records] of reads) this.observeRead(partition, 0, 0, records);
    for (const [partition, records] of reads) this.#demandWhole(partition, records);
  }

  #demandWhole(partition: string, records: readonly SeenRecord[]): void {
    const present = new Set(records.map(({ value }) => value));
    const isCompacted = this.#compactedPartitions.includes(partition);
    const lastOffsetByKey = new Map(isCompacted ? records.map(({ key, offset }) => [key, offset]) : []);
    const { passedOver } = this.#partition(partition);
    for (const write of this.#writes.values()) {
      const { key, value, offset = Infinity } = write;
      const { serial, whyCommitted } = write.transaction;
      const isReplaced = (lastOffsetByKey.get(key) ?? -1) > offset;
      if (write.partition !== partition || !whyCommitted || isReplaced) continue;
      demand(
        present.has(value),
        () => `Transaction ${serial} is torn or lost: ${whyCommitted}, yet ${partition} lacks ${value}`,
      );
      demand(!passedOver.has(offset), () => `${partition}: a reader skipped ${value} at offset ${offset}`);
    }
  }

  #whyTooLate({ transactionalId, producerEpoch, writes }: KnownTransaction): string | undefined {
    if ([...(this.#grantedEpochs.get(transactionalId) ?? [])].some((epoch) => epoch > producerEpoch))
      return 'its producer had been fenced';
    const isPassed = ({ partition, offset = Infinity }: KnownWrite): boolean =>
      offset < this.#partition(partition).lastStableOffset;
    return writes.some(isPassed) ? 'the last stable offset had passed it while it was open' : undefined;
  }

  #learnCommitted(transaction: KnownTransaction, why: string): void {
    const { groupId, serial } = transaction;
    transaction.whyCommitted ??= why;
    this.#demandOneFate(transaction);
    if (groupId) this.#committedSerials.set(groupId, Math.max(serial, this.committedOffset(groupId)));
  }

  #demandOneFate({ serial, whyCommitted, whyUncommitted }: KnownTransaction): void {
    demand(
      !whyCommitted || !whyUncommitted,
      () => `Transaction ${serial}: ${whyCommitted}, yet ${whyUncommitted}`,
    );
  }

  #locate(partition: string, record: SeenRecord): KnownWrite {
    const write = this.#write(partition, record.value);
    this.#partition(partition).records.observe(record);
    write.offset = record.offset;
    return write;
  }

  #write(partition: string, value: string): KnownWrite {
    const write = this.#writes.get(value);
    demand(write?.partition === partition, () => `${partition}: nobody wrote ${value} to it`);
    return write;
  }

  #transaction(serial: number): KnownTransaction {
    const transaction = this.#transactions.get(serial);
    demand(transaction, () => `Nobody began transaction ${serial}`);
    return transaction;
  }

  #partition(name: string): KnownPartition {
    const known = this.#partitions.get(name) ?? {
      records: new RecordHistory(name),
      passedOver: new Set<number>(),
      lastStableOffset: 0,
    };
    this.#partitions.set(name, known);
    return known;
  }
}
