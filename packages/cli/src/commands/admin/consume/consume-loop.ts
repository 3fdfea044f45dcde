import {
  type ConsumedRecord,
  Consumer,
  type KafkaClient,
  offsetsAt,
  offsetsByName,
  partitionName,
  type PartitionOffset,
} from '@odradek/client';
import { nodeClock, UserError } from '@odradek/platform';
import { ListOffsetsTimestamp } from '@odradek/protocol';
import { write } from '../common/output.ts';
import type { ConsumeOptions } from './command.ts';
import type { Formatter } from './formatter.ts';
import type { Subscription } from './subscription.ts';

const HEARTBEAT_INTERVAL_MS = 1000;
/** How long --until-end waits for records that it knows to be there. */
const STALL_LIMIT_MS = 30_000;

/** Polls, prints, then commits: a record may be printed twice after a crash, but is never skipped. */
export class ConsumeLoop {
  readonly #client: KafkaClient;
  readonly #consumer: Consumer;
  readonly #subscription: Subscription;
  readonly #format: Formatter;
  readonly #options: ConsumeOptions;
  /** Where --until-end stops. */
  readonly #endOffsets = new Map<string, number>();
  #recordsLeft: number;
  #lastRecordAtMs = 0;
  #isStopped = false;

  constructor(client: KafkaClient, subscription: Subscription, format: Formatter, options: ConsumeOptions) {
    this.#client = client;
    this.#consumer = new Consumer(client);
    this.#subscription = subscription;
    this.#format = format;
    this.#options = options;
    this.#recordsLeft = options.maxMessages ?? Infinity;
  }

  stop(): void {
    this.#isStopped = true;
  }

  async run(): Promise<void> {
    do {
      const offsets = await this.#subscription.assign(this.#consumer.positions);
      if (this.#options.untilEnd) await this.#findEnds(offsets);
      this.#consumer.assign(offsets);
      await this.#readUntilReassigned();
    } while (!this.#isStopped);
  }

  async #findEnds(offsets: readonly PartitionOffset[]): Promise<void> {
    const unknown = offsets.filter((position) => !this.#endOffsets.has(partitionName(position)));
    const ends = await offsetsAt(this.#client, unknown, ListOffsetsTimestamp.LATEST);
    for (const [name, offset] of offsetsByName(ends)) this.#endOffsets.set(name, offset);
  }

  async #readUntilReassigned(): Promise<void> {
    let heartbeatAtMs = (this.#lastRecordAtMs = nodeClock.monotonicMs());
    while (!this.#isStopped) {
      const reached = await this.#print(await this.#consumer.poll());
      if (!reached || this.#isFinished(reached)) this.stop();
      if (!reached || !(await this.#subscription.commit(reached))) return;
      if (nodeClock.monotonicMs() - heartbeatAtMs < HEARTBEAT_INTERVAL_MS) continue;
      if (!(await this.#subscription.isCurrent())) return;
      heartbeatAtMs = nodeClock.monotonicMs();
    }
  }

  /** Returns the first offset of each partition that was not printed, or undefined if nobody reads the output. */
  async #print(records: readonly ConsumedRecord[]): Promise<PartitionOffset[] | undefined> {
    const heldBack = new Map<string, number>();
    const parts: Buffer[] = [];
    for (const record of records) {
      const name = partitionName(record);
      if (this.#recordsLeft > 0 && record.offset < (this.#endOffsets.get(name) ?? Infinity)) {
        this.#recordsLeft--;
        parts.push(...this.#format(record));
      } else if (!heldBack.has(name)) {
        heldBack.set(name, record.offset);
      }
    }
    if (parts.length > 0) {
      if (!(await write(Buffer.concat(parts)))) return undefined;
      this.#lastRecordAtMs = nodeClock.monotonicMs();
    }
    const reached = this.#consumer.positions.map((it) => ({
      ...it,
      offset: heldBack.get(partitionName(it)) ?? it.offset,
    }));
    if (heldBack.size === 0) return reached;
    // A partition that is at its end is fetched no more, so that nothing unprinted is passed over.
    this.#consumer.assign(reached.filter((position) => !heldBack.has(partitionName(position))));
    return reached;
  }

  #isFinished(reached: readonly PartitionOffset[]): boolean {
    const { untilEnd, timeoutMs } = this.#options;
    const idleMs = nodeClock.monotonicMs() - this.#lastRecordAtMs;
    if (this.#recordsLeft === 0) return true;
    if (!untilEnd) return idleMs >= (timeoutMs ?? Infinity);
    const behind = reached.find(
      (position) => position.offset < (this.#endOffsets.get(partitionName(position)) ?? 0),
    );
    if (behind && idleMs >= (timeoutMs ?? STALL_LIMIT_MS)) {
      throw new UserError(
        `Timed out before the end: ${partitionName(behind)} was read up to offset ${behind.offset}`,
      );
    }
    return !behind;
  }
}
