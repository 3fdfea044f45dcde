import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Consumer, type KafkaClient } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { type ClientSecurity, createClient } from '../clients.ts';
import type { LoadCounts, LoadSample } from './figures.ts';
import { nowMs } from '../time.ts';
import { describeFailure } from '../describe-failure.ts';
import { Ledger, sumCounts } from './ledger.ts';
import { decodeNumber, encodeValue, ensureTopic, recount, type TopicPlan } from './load-topic.ts';
import { PartitionWriter } from './partition-writer.ts';
import { SAMPLE_INTERVAL_MS, Sampler } from './sampler.ts';

export const LOAD_TOPIC = 'odradek-load';
const BATCH_INTERVAL_MS = 20;
const IDLE_DELAY_MS = 100;
const FIRST_WRITES_TIMEOUT_MS = 60_000;
/** A partition's writer waits while its reader is this far behind. */
const MAX_UNREAD_RECORDS = 100_000;

export interface LoadOptions extends TopicPlan {
  readonly bootstrapServers: readonly string[];
  readonly security?: ClientSecurity;
  readonly topic?: string;
  /** The most, in all. Default 1,200. */
  readonly recordsPerSecond?: number;
}

export interface Acknowledgement {
  readonly partition: number;
  readonly sentAtMs: number;
  /** When the attempt that succeeded was sent. */
  readonly attemptAtMs: number;
  readonly atMs: number;
  readonly leaderId: number;
  /** Who acknowledged the partition's batch before this one. It may be the same broker. */
  readonly formerLeaderId: number | undefined;
}

interface Lane {
  readonly partition: number;
  readonly writer: PartitionWriter;
  readonly ledger: Ledger;
  leaderId?: number;
  writing?: Promise<void>;
}

/** Writes numbered records to each partition of a topic, reads them back, and accounts for every one. */
export class Load {
  readonly topic: string;
  readonly #runId = randomBytes(4).toString('hex');
  readonly #client: KafkaClient;
  readonly #consumer: Consumer;
  /** Apart from the consumer's, where an answer would wait behind a fetch. */
  readonly #finder: KafkaClient;
  readonly #lanes: readonly Lane[];
  readonly #recordsPerBatch: number;
  readonly #sampler = new Sampler();
  readonly #listeners: ((acknowledgement: Acknowledgement) => void)[] = [];
  #timers: NodeJS.Timeout[] = [];
  #readProblem: string | null = null;
  #mustReassign = false;
  #isReading = false;
  #isClosed = false;

  /** Resolves once every partition has acknowledged a write. */
  static async start(options: LoadOptions): Promise<Load> {
    const load = await Load.open(options);
    load.resume();
    const deadlineMs = nowMs() + FIRST_WRITES_TIMEOUT_MS;
    while (load.#lanes.some(({ leaderId }) => leaderId === undefined)) {
      if (nowMs() > deadlineMs) {
        load.close();
        throw new UserError(`The load cannot write: ${load.problem ?? 'no answer'}`);
      }
      await delay(BATCH_INTERVAL_MS);
    }
    return load;
  }

  /** Creates the topic. Nothing is written before `resume`. */
  static async open(options: LoadOptions): Promise<Load> {
    const { security = {} } = options;
    const client = createClient(options.bootstrapServers, security);
    try {
      const { topic = LOAD_TOPIC, recordsPerSecond = 1200 } = options;
      const partitions = await ensureTopic(client, topic, options);
      return new Load(client, { ...options, security, topic, partitions, recordsPerSecond });
    } catch (error) {
      client.close();
      throw error;
    }
  }

  private constructor(client: KafkaClient, options: Required<Omit<LoadOptions, 'brokerCount'>>) {
    const { bootstrapServers, security, topic, partitions, recordsPerSecond } = options;
    this.topic = topic;
    this.#client = client;
    this.#consumer = new Consumer(client);
    this.#finder = createClient(bootstrapServers, security);
    this.#recordsPerBatch = Math.ceil((recordsPerSecond * BATCH_INTERVAL_MS) / 1000 / partitions);
    this.#lanes = Array.from({ length: partitions }, (_, partition) => ({
      partition,
      writer: new PartitionWriter({ topic, partition }, this.#finder, security),
      ledger: new Ledger(),
    }));
  }

  get isRunning(): boolean {
    return this.#timers.length > 0;
  }

  get counts(): LoadCounts {
    return sumCounts(this.#lanes.map(({ ledger }) => ledger));
  }

  get problem(): string | null {
    return this.#lanes.find(({ writer }) => writer.problem)?.writer.problem ?? this.#readProblem;
  }

  get samples(): readonly LoadSample[] {
    return this.#sampler.samples;
  }

  /** The brokers that acknowledged each partition's last batch. Undefined while it does not run. */
  get leaderIds(): number[] | undefined {
    return this.isRunning ? this.#lanes.flatMap(({ leaderId }) => leaderId ?? []) : undefined;
  }

  onAcknowledged(listener: (acknowledgement: Acknowledgement) => void): void {
    this.#listeners.push(listener);
  }

  resume(): void {
    if (this.isRunning || this.#isClosed) return;
    this.#finder.askAllBrokers(this.topic);
    this.#sampler.begin(nowMs());
    this.#timers = [
      setInterval(() => this.#sampler.cut(nowMs()), SAMPLE_INTERVAL_MS),
      setInterval(() => {
        for (const lane of this.#lanes) lane.writing ??= this.#write(lane).finally(() => delete lane.writing);
      }, BATCH_INTERVAL_MS),
    ];
  }

  /** Begins no more batches. Those under way are still written, and all that is acknowledged is still read. */
  pause(): void {
    for (const timer of this.#timers.splice(0)) clearInterval(timer);
  }

  /** Stops writing, and reads the whole topic afresh. For runs that are too short for retention to delete any of it. */
  async verify(): Promise<LoadCounts> {
    this.pause();
    for (const { writer } of this.#lanes) writer.close();
    await Promise.all(this.#lanes.flatMap(({ writing }) => writing ?? []));
    const run = { topic: this.topic, runId: this.#runId };
    const counts = this.#lanes.map(({ partition, ledger }) =>
      recount(this.#client, { ...run, partition }, ledger.acknowledged),
    );
    return sumCounts(await Promise.all(counts));
  }

  close(): void {
    this.#isClosed = true;
    this.pause();
    for (const { writer } of this.#lanes) writer.close();
    this.#finder.close();
    this.#client.close();
  }

  async #write(lane: Lane): Promise<void> {
    const { partition, writer, ledger } = lane;
    if (ledger.unreadCount >= MAX_UNREAD_RECORDS) return;
    const records = Array.from({ length: this.#recordsPerBatch }, (_, index) => ({
      value: encodeValue(this.#runId, ledger.acknowledged + index),
    }));
    const sentAtMs = nowMs();
    const written = await writer.write(records);
    if (!written) return;
    const atMs = nowMs();
    const { baseOffset, leaderId, attemptAtMs } = written;
    const formerLeaderId = lane.leaderId;
    lane.leaderId = leaderId;
    if (ledger.onAcknowledged(records.length, baseOffset)) this.#mustReassign = true;
    if (this.isRunning) this.#sampler.onBatch(records.length, atMs - sentAtMs);
    for (const listener of this.#listeners)
      listener({ partition, sentAtMs, attemptAtMs, atMs, leaderId, formerLeaderId });
    void this.#keepReading();
  }

  async #keepReading(): Promise<void> {
    if (this.#isReading) return;
    this.#isReading = true;
    while (!this.#isClosed && this.#lanes.some(({ ledger }) => ledger.unreadCount > 0)) {
      try {
        await this.#read();
        this.#readProblem = null;
      } catch (error) {
        this.#readProblem = describeFailure(error, 'A broker that it reads from');
        this.#mustReassign = true;
        await delay(IDLE_DELAY_MS);
      }
    }
    this.#readProblem = null;
    this.#isReading = false;
  }

  async #read(): Promise<void> {
    if (this.#takeReassignment()) {
      const starts = this.#lanes.flatMap(({ partition, ledger: { position } }) =>
        position === undefined ? [] : { topic: this.topic, partition, offset: position },
      );
      this.#consumer.assign(starts);
    }
    const records = await this.#consumer.poll();
    // A ledger moved its position meanwhile. These records will be fetched again.
    if (this.#mustReassign) return;
    for (const record of records) {
      const number = decodeNumber(this.#runId, record);
      if (number !== undefined) this.#lanes[record.partition]?.ledger.onRead(number);
    }
    for (const { partition, offset } of this.#consumer.positions)
      this.#lanes[partition]?.ledger.onPosition(offset);
  }

  #takeReassignment(): boolean {
    const mustReassign = this.#mustReassign;
    this.#mustReassign = false;
    return mustReassign;
  }
}
