import { type Clock, deferred, type Deferred, type Timer } from '@odradek/platform';
import { batchLastOffset, ErrorCode, KafkaError, totalBytes } from '@odradek/protocol';
import { type LogConfig, MAX_TIMER_MS } from '../config.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import type { LogDurability } from './log-durability.ts';
import { inBackground, type LogTasks } from './log-tasks.ts';

export interface WriterHost {
  readonly tasks: LogTasks;
  readonly durability: LogDurability;
  readonly config: LogConfig;
  noteWritten(sizeBytes: number): void;
  flushSoon(): void;
}

/** Gathers the appends of one turn into one write, and decides which writes wait for a sync. */
export class LogWriter {
  readonly progress: WriteProgress;
  readonly #host: WriterHost;
  readonly #clock: Clock;
  readonly #segments: SegmentList;
  #pending: Buffer[] = [];
  #endOffset: number;
  #isSyncing = false;
  #syncsEveryWrite = false;
  #withholdings = 0;
  #syncTimer: Timer | undefined;

  constructor(host: WriterHost, clock: Clock, segments: SegmentList) {
    this.#host = host;
    this.#clock = clock;
    this.#segments = segments;
    this.#endOffset = segments.endOffset;
    this.progress = new WriteProgress(this.#endOffset);
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  /** Appended, but not yet in a segment. */
  get pending(): readonly Buffer[] {
    return this.#pending;
  }

  append(batch: Buffer): void {
    this.#endOffset = batchLastOffset(batch) + 1;
    if (this.#pending.push(batch) === 1) this.#clock.defer(() => this.writeQuietly());
  }

  write(): void {
    const { tasks, durability } = this.#host;
    const segments = this.#segments;
    tasks.assertOpen();
    if (this.#pending.length === 0 || durability.isCutting) return;
    const batches = this.#pending;
    if (durability.hasUnsyncedCut && segments.wouldRoll(batches, this.#host.config)) {
      inBackground(durability.syncCut().then(() => this.writeQuietly()));
      return;
    }
    const { active } = segments;
    this.#pending = [];
    tasks.now(() => segments.append(batches, this.#host.config));
    if (segments.active !== active) this.#host.flushSoon();
    this.#host.noteWritten(totalBytes(batches));
    this.applyFlushSettings();
  }

  /** A failure has closed the log, which is how those who wait hear of it. */
  writeQuietly(): void {
    try {
      this.write();
    } catch (error) {
      if (!(error instanceof KafkaError) || this.#host.tasks.isOpen) throw error;
    }
  }

  /** Resolves when all that has been appended is in the segments. */
  async drain(): Promise<void> {
    do {
      while (this.#host.durability.isCutting) await this.#host.tasks.serially(() => Promise.resolve());
      this.write();
    } while (this.#pending.length > 0);
  }

  /** Writes go on during `work`, but are not reported as written. */
  async withholdDuring(work: () => Promise<void>): Promise<void> {
    this.#withholdings++;
    await work();
    this.#withholdings--;
    this.applyFlushSettings();
  }

  /** Call once the segments have been truncated. */
  truncateTo(offset: number): void {
    this.#pending = this.#pending.filter((batch) => batchLastOffset(batch) < offset);
    const last = this.#pending.at(-1);
    this.#endOffset = last ? batchLastOffset(last) + 1 : this.#segments.endOffset;
    this.progress.truncateTo(this.#endOffset);
  }

  restartAt(offset: number): void {
    this.#pending = [];
    this.#endOffset = offset;
    this.progress.restartAt(offset);
  }

  close(reason: KafkaError): void {
    this.#pending = [];
    this.#syncTimer?.cancel();
    this.progress.failAbove(-1, reason);
  }

  /** Once it is on, what was written before counts only when it is synced too. */
  setSyncsEveryWrite(isOn: boolean): void {
    this.#syncsEveryWrite = isOn;
    if (isOn) this.progress.retreatTo(this.#host.durability.syncedOffset);
    this.applyFlushSettings();
  }

  applyFlushSettings(): void {
    const { tasks, durability } = this.#host;
    const segments = this.#segments;
    if (this.#isSyncing || this.#withholdings > 0 || !tasks.isOpen) return;
    const { flushMessages, flushMs } = this.#host.config;
    const unsyncedMessages = segments.endOffset - durability.syncedOffset;
    if (
      unsyncedMessages > 0 &&
      (this.#syncsEveryWrite || unsyncedMessages >= flushMessages || flushMs === 0)
    ) {
      inBackground(this.#syncThenReport());
      return;
    }
    if (unsyncedMessages > 0 && flushMs <= MAX_TIMER_MS) this.#syncAfter(flushMs);
    this.progress.advanceTo(segments.endOffset);
  }

  /** Whatever is written during one sync shares the next. */
  async #syncThenReport(): Promise<void> {
    const { durability } = this.#host;
    this.#isSyncing = true;
    await durability.sync();
    this.#isSyncing = false;
    if (this.#withholdings === 0) this.progress.advanceTo(durability.syncedOffset);
    this.applyFlushSettings();
  }

  #syncAfter(delayMs: number): void {
    this.#syncTimer ??= this.#clock.schedule(delayMs, () => {
      this.#syncTimer = undefined;
      inBackground(this.#host.durability.sync());
    });
  }
}

interface Waiter extends Deferred<void> {
  readonly offset: number;
}

/** The offset up to which appends may be acknowledged, and those who wait for it to rise. */
class WriteProgress {
  listener: (() => void) | undefined;
  #offset: number;
  /** By ascending offset. */
  #waiters: Waiter[] = [];

  constructor(offset: number) {
    this.#offset = offset;
  }

  get offset(): number {
    return this.#offset;
  }

  whenReached(offset: number): Promise<void> {
    if (offset <= this.#offset) return Promise.resolve();
    const last = this.#waiters.at(-1);
    if (last?.offset === offset) return last.promise;
    const waiter = { offset, ...deferred() };
    this.#waiters.push(waiter);
    return waiter.promise;
  }

  advanceTo(offset: number): void {
    if (offset <= this.#offset) return;
    this.#offset = offset;
    for (let first; (first = this.#waiters[0]) && first.offset <= offset;) {
      this.#waiters.shift();
      first.resolve();
    }
    this.listener?.();
  }

  /** What lies beyond must be reported again. Those who wait go on waiting. */
  retreatTo(offset: number): void {
    this.#offset = Math.min(this.#offset, offset);
  }

  truncateTo(endOffset: number): void {
    this.retreatTo(endOffset);
    if (this.#waiters.length === 0) return;
    this.failAbove(endOffset, new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'The log was truncated'));
  }

  restartAt(offset: number): void {
    this.truncateTo(-1);
    this.#offset = offset;
  }

  failAbove(offset: number, error: KafkaError): void {
    for (const waiter of this.#waiters) if (waiter.offset > offset) waiter.reject(error);
    this.#waiters = this.#waiters.filter((waiter) => waiter.offset <= offset);
  }
}
