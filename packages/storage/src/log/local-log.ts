import type { Clock, Logger } from '@odradek/platform';
import { KafkaError, totalBytes } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG, type LogConfig, type LogManagerSettings } from '../config.ts';
import { clipRange, DamagedRangeError, describeRange, withRange } from '../damage.ts';
import type { Inflater } from '../inflater/inflater.ts';
import type { OffsetRange } from '../log.ts';
import { LogDurability } from './log-durability.ts';
import type { LogState } from './log-state.ts';
import { LogTasks } from './log-tasks.ts';
import { LogWriter } from './log-writer.ts';
import type { ReadGate } from './read-gate.ts';
import { Tail, type TailCache } from './tail-cache.ts';

/** What all logs of a broker share. */
export interface LogContext {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly settings: LogManagerSettings;
  readonly tailCache: TailCache;
  readonly inflater: Inflater;
  noteWritten(log: LocalLog, sizeBytes: number): void;
  flushSoon(log: LocalLog): void;
  noteDamageChanged(log: LocalLog): void;
}

/** What a log needs of the directory that it lives in. */
export interface LogHome {
  readonly path: string;
  readonly context: LogContext;
  readonly readGate: ReadGate;
  /** Takes the directory offline for a DiskError, and returns the error to throw in its place. */
  readonly translateError: (error: unknown) => unknown;
  noteMarksChanged(log: LocalLog): void;
  /** Resolves when all the marks noted so far are durable. */
  checkpoint(): Promise<void>;
}

/** The files of a log: their extent, their damage, and the work that writes and syncs them. */
export class LocalLog {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly incarnation: number;
  readonly home: LogHome;
  readonly context: LogContext;
  readonly state: LogState;
  readonly tasks: LogTasks;
  readonly durability: LogDurability;
  readonly writer: LogWriter;
  readonly tail: Tail;
  dropCount = 0;
  #config: LogConfig | undefined;
  #isSoleReplica = false;

  constructor(home: LogHome, state: LogState) {
    ({ topic: this.topic, topicId: this.topicId, partition: this.partition } = state.folder.identity);
    this.incarnation = state.folder.identity.incarnation;
    this.home = home;
    this.context = home.context;
    this.state = state;
    this.tail = new Tail(this.context.tailCache);
    this.tasks = new LogTasks((error) => {
      if (error instanceof DamagedRangeError) this.noteDamage(error.range);
      return home.translateError(error);
    });
    this.durability = new LogDurability(state, this.tasks, this);
    this.writer = new LogWriter(this, this.context.clock, state.segments);
  }

  get directory(): string {
    return this.home.path;
  }

  get isConfigured(): boolean {
    return this.#config !== undefined;
  }

  get config(): LogConfig {
    return this.#config ?? DEFAULT_LOG_CONFIG;
  }

  get sizeBytes(): number {
    return this.state.segments.sizeBytes + totalBytes(this.writer.pending);
  }

  get logStartOffset(): number {
    return this.state.marks.startOffset;
  }

  get logEndOffset(): number {
    return this.writer.endOffset;
  }

  get writtenEndOffset(): number {
    return this.writer.progress.offset;
  }

  get highWatermark(): number {
    return this.state.marks.highWatermark;
  }

  set highWatermark(offset: number) {
    const clamped = Math.max(this.logStartOffset, Math.min(offset, this.logEndOffset));
    if (clamped === this.highWatermark) return;
    this.state.marks.highWatermark = clamped;
    this.state.producers.noteHighWatermark(clamped);
    this.tail.noteHighWatermark(clamped);
    this.noteMarksChanged();
  }

  get isSoleReplica(): boolean {
    return this.#isSoleReplica;
  }

  set isSoleReplica(isSole: boolean) {
    if (isSole === this.#isSoleReplica) return;
    this.#isSoleReplica = isSole;
    this.writer.setSyncsEveryWrite(isSole && this.context.settings.syncsSoleReplica);
  }

  get damagedRanges(): readonly OffsetRange[] {
    return this.state.marks.damagedRanges;
  }

  configure(config: LogConfig): void {
    this.#config = config;
    this.writer.applyFlushSettings();
  }

  writeNow(): void {
    this.writer.write();
  }

  async whenWritten(): Promise<void> {
    this.tasks.assertOpen();
    await this.writer.progress.whenReached(this.logEndOffset);
  }

  onWritten(listener: (() => void) | undefined): void {
    this.writer.progress.listener = listener;
  }

  whenStartOffsetStored(): Promise<void> {
    return this.home.checkpoint();
  }

  noteDamage(found: OffsetRange): void {
    const { marks, folder } = this.state;
    const before = marks.damagedRanges;
    const range = clipRange(found, this.logStartOffset, this.logEndOffset);
    marks.damagedRanges = withRange(before, range);
    if (marks.damagedRanges === before || !this.tasks.isOpen) return;
    this.context.logger.error(
      `Offsets ${describeRange(range)} of ${this.topic}-${this.partition} are damaged on broker ${this.context.settings.brokerId}, in ${folder.path}`,
    );
    this.noteMarksChanged();
    this.context.noteDamageChanged(this);
  }

  storeMarks(): Promise<void> {
    this.noteMarksChanged();
    return this.home.checkpoint();
  }

  noteMarksChanged(): void {
    this.home.noteMarksChanged(this);
  }

  noteWritten(sizeBytes: number): void {
    this.context.noteWritten(this, sizeBytes);
  }

  flushSoon(): void {
    this.context.flushSoon(this);
  }

  isAllWritten(): boolean {
    return this.writer.pending.length === 0;
  }

  /** Every call fails from now on. Resolves when no file is open. */
  async close(reason: KafkaError): Promise<void> {
    this.tasks.close(reason);
    this.writer.close(reason);
    this.tail.clear();
    for (const segment of this.state.segments.all) segment.retire();
    await this.tasks.idle();
    for (const segment of this.state.segments.all) segment.retire();
  }
}
