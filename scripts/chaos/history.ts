import {
  GroupHistory,
  RecordHistory,
  type SeenRecord,
  TransactionHistory,
  Violation,
} from '@odradek/simulator';

export const PARTITION_COUNT = 4;
export const CHECKED_TOPICS = ['ledger', 'table'];
export const TRANSACTIONAL_TOPIC = 'journal';

/** Checks the clients' events as they come, with the simulator's checkers. */
export class History {
  readonly counts = new Map<string, number>();
  readonly #partitions = new Map<string, RecordHistory>();
  readonly #group = new GroupHistory('group');
  readonly #transactions = new TransactionHistory();
  /** By partition: where the read_committed reader is. */
  readonly #readPositions = new Map<string, number>();
  /** A very late retry is acknowledged without an offset. */
  readonly #unplaced: (SeenRecord & { readonly name: string })[] = [];

  observe(line: string): void {
    const [kind = '', ...words] = line.split(' ');
    const [first = NaN, second = NaN, third = NaN, fourth = NaN, fifth = NaN] = words.map(Number);
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
    if (this.#observeTransaction(kind, first, `${TRANSACTIONAL_TOPIC}-${second}`, words[2] ?? '')) return;
    switch (kind) {
      case 'acknowledged':
      case 'read': {
        const [history, record] = [this.#partition(words[0] ?? '', second), toRecord(words.slice(2))];
        if (kind === 'acknowledged' && record.offset < 0)
          this.#unplaced.push({ ...record, name: history.name });
        else history.observe(record);
        break;
      }
      case 'end':
        this.#partition('ledger', first).observeEndOffset(second, third, fourth, fifth);
        break;
      case 'committing':
        this.#group.attemptCommit(0, first);
        break;
      case 'committed':
        this.#group.acknowledgeCommit(0, first);
        break;
      case 'found-commit':
        this.#group.observeCommitted(0, first, this.#group.acknowledgedOffset(0));
        break;
      case 'assigned':
        this.#group.observeAssignment(first, words[1] ?? '', [third]);
        break;
      default:
        throw new Violation(`A client reports: ${line}`);
    }
  }

  /** Each line is `offset key value`. */
  observeFinalLog(topic: string, partition: number, lines: readonly string[]): void {
    const records = lines.map((line) => toRecord(line.split(' ')));
    const history = this.#partition(topic, partition);
    history.observeFinalLog(records);
    const serialOf = (record: SeenRecord | undefined): number => Number(record?.value.slice(1) ?? -1);
    const early = records.find((record, index) => serialOf(record) <= serialOf(records[index - 1]));
    if (early)
      throw new Violation(`${topic}-${partition}: ${early.value} at offset ${early.offset} is out of order`);
    for (const promised of this.#unplaced.filter(({ name }) => name === history.name)) {
      const isReplacedBy = (record: SeenRecord): boolean =>
        topic === 'table' && record.key === promised.key && serialOf(record) > serialOf(promised);
      if (!records.some((record) => record.value === promised.value || isReplacedBy(record)))
        throw new Violation(`${history.name}: ${promised.value} is lost`);
    }
  }

  /** The lines of each partition, at both isolation levels. */
  observeFinalTransactions(partitions: readonly Record<'all' | 'committed', readonly string[]>[]): void {
    const parse = (lines: readonly string[]): SeenRecord[] => lines.map((line) => toRecord(line.split(' ')));
    const reads = new Map<string, SeenRecord[]>();
    for (const [partition, { all, committed }] of partitions.entries()) {
      this.#transactions.observeFinalLog(`${TRANSACTIONAL_TOPIC}-${partition}`, parse(all));
      reads.set(`${TRANSACTIONAL_TOPIC}-${partition}`, parse(committed));
    }
    this.#transactions.observeFinalReads(reads);
  }

  /** `subject` is an offset where a record has got one, and otherwise the transaction's serial. */
  #observeTransaction(kind: string, subject: number, partition: string, value: string): boolean {
    const transactions = this.#transactions;
    const write = { partition, key: 'k', value };
    switch (kind) {
      case 'transaction-begun':
        transactions.begin(subject, 'writer');
        return true;
      case 'transaction-writing':
        transactions.attemptWrite(subject, write);
        return true;
      case 'transaction-wrote':
        transactions.acknowledgeWrite(write, subject);
        return true;
      case 'transaction-committing':
        transactions.attemptCommit(subject);
        return true;
      case 'transaction-committed':
        transactions.acknowledgeCommit(subject);
        return true;
      case 'transaction-read':
        transactions.observeRead(partition, this.#readPositions.get(partition) ?? 0, subject + 1, [
          { ...write, offset: subject },
        ]);
        this.#readPositions.set(partition, subject + 1);
        return true;
      default:
        return kind === 'transaction-aborted' || kind === 'setback';
    }
  }

  #partition(topic: string, partition: number): RecordHistory {
    const name = `${topic}-${partition}`;
    const history = this.#partitions.get(name) ?? new RecordHistory(name, { isCompacted: topic === 'table' });
    this.#partitions.set(name, history);
    return history;
  }
}

function toRecord([offset, key = '', value = '']: readonly string[]): SeenRecord {
  return { offset: Number(offset), key, value };
}
