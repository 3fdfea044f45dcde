import { GroupHistory, RecordHistory, type SeenRecord, Violation } from '@odradek/simulator';

export const PARTITION_COUNT = 4;
export const CHECKED_TOPICS = ['ledger', 'table'];

/** Checks the clients' events as they come, with the simulator's checkers. */
export class History {
  readonly counts = new Map<string, number>();
  readonly #partitions = new Map<string, RecordHistory>();
  readonly #group = new GroupHistory('group');

  observe(line: string): void {
    const [kind = '', ...words] = line.split(' ');
    const [first = NaN, second = NaN, third = NaN, fourth = NaN, fifth = NaN] = words.map(Number);
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
    switch (kind) {
      case 'acknowledged':
      case 'read':
        this.#partition(words[0] ?? '', second).observe(toRecord(words.slice(2)));
        break;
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
    this.#partition(topic, partition).observeFinalLog(records);
    const serialOf = (record: SeenRecord | undefined): number => Number(record?.value.slice(1) ?? -1);
    const early = records.find((record, index) => serialOf(record) <= serialOf(records[index - 1]));
    if (early)
      throw new Violation(`${topic}-${partition}: ${early.value} at offset ${early.offset} is out of order`);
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
