import { KafkaError, totalBytes } from '@odradek/protocol';
import { type RpcConnection, RpcError } from '@odradek/rpc';
import type { Log } from '@odradek/storage';
import { NO_RECORDS, stopsShort } from '../batches.ts';
import { NO_BROKER_EPOCH, type ReplicationContext } from '../context.ts';
import type { HostedReplicas } from '../hosted-replicas.ts';
import { LongPoll } from '../long-poll.ts';
import { findMismatch, NO_EPOCH } from '../partition/divergence.ts';
import type { Partition, PartitionEvent } from '../partition/partition.ts';
import {
  type FetchTerms,
  InterruptFetch,
  type Refusal,
  ReplicaFetch,
  type ReplicaFetchRequest,
  type ReplicaFetchResponse,
  type SlotData,
} from '../peer-messages.ts';
import type { Throttle } from '../throttle.ts';
import { FollowerSlot, type SlotOwner } from './follower-slot.ts';

/** A new high watermark travels with the next records, or alone after this long. */
const HIGH_WATERMARK_LINGER_MS = 25;

/** What one pass over the changed slots has read. Nothing counts as sent until it is answered. */
interface Reading {
  readonly records: Map<FollowerSlot, readonly Buffer[]>;
  bytes: number;
  /** A batch did not fit in what was left. Trying each further slot would cost a read from disk apiece. */
  isFull: boolean;
  /** Waiting would add nothing, or would hold up something that matters. */
  isUrgent: boolean;
}

/** The leader's side of one fetcher's connection. Each round visits only the slots that have changed. */
export class FollowerSession implements SlotOwner {
  readonly brokerId: number;
  fetchedAtMs = -Infinity;
  readonly #context: ReplicationContext;
  readonly #replicas: HostedReplicas;
  readonly #throttle: Throttle;
  readonly #connection: RpcConnection;
  readonly #slots = new Map<number, FollowerSlot>();
  /** In the order of their changes, so those left out of a full response come first in the next. */
  readonly #changed = new Set<FollowerSlot>();
  /** Slots whose follower had its push first. They wait here for ours, and so it need not back off. */
  readonly #early = new Set<FollowerSlot>();
  #terms: FetchTerms | undefined;
  #poll: LongPoll | undefined;
  #isLingering = false;

  constructor(
    context: ReplicationContext,
    replicas: HostedReplicas,
    throttle: Throttle,
    connection: RpcConnection,
  ) {
    this.#context = context;
    this.#replicas = replicas;
    this.#throttle = throttle;
    this.#connection = connection;
    this.brokerId = connection.peer.brokerId;
    connection.handle(ReplicaFetch, (request) => this.#fetch(request));
    connection.handle(InterruptFetch, () => {
      this.#poll?.finish();
      return undefined;
    });
    connection.onClose(() => this.#release());
  }

  get brokerEpoch(): number {
    return this.#terms?.brokerEpoch ?? NO_BROKER_EPOCH;
  }

  close(): void {
    this.#connection.close();
  }

  /** Call it after each push. */
  attachEarlySlots(): void {
    for (const slot of this.#early) {
      if (!slot.attach(this.#context, this.#replicas)) continue;
      this.#early.delete(slot);
      this.#changed.add(slot);
      this.#poll?.wake();
    }
  }

  onSlotEvent(slot: FollowerSlot, event: PartitionEvent): void {
    if (event === 'leadership-changed') {
      slot.detach();
      this.#early.add(slot);
      return;
    }
    this.#changed.add(slot);
    if (event === 'committed') this.#linger();
    else if (event === 'log-start-moved') this.#poll?.finish();
    else if (slot.position) this.#poll?.wake();
  }

  async #fetch(request: ReplicaFetchRequest): Promise<ReplicaFetchResponse> {
    const terms = (this.#terms = request.terms ?? this.#terms);
    if (!terms || this.#poll) throw new RpcError('remote', 'A fetch is out of turn');
    const { clock } = this.#context.platform;
    const poll = (this.#poll = new LongPoll(clock, terms.maxWaitMs));
    this.fetchedAtMs = clock.monotonicMs();
    this.#isLingering = false;
    this.#apply(request);
    for (;;) {
      const reading: Reading = { records: new Map(), bytes: 0, isFull: false, isUrgent: false };
      for (const slot of this.#changed) {
        const read = this.#read(slot, reading, terms);
        const records = read instanceof Promise ? await read : read;
        if (read instanceof Promise && records.length === 0 && reading.bytes > 0) {
          reading.isFull = terms.responseMaxBytes - reading.bytes < terms.partitionMaxBytes;
        }
        this.#note(slot, records, reading, terms);
      }
      if (poll.isOver || reading.isUrgent || reading.isFull || reading.bytes >= Math.max(terms.minBytes, 1)) {
        this.#poll = undefined;
        return this.#answer(reading);
      }
      await poll.wait(reading.bytes > 0);
    }
  }

  #apply({ added = [], removed = [], positions }: ReplicaFetchRequest): void {
    for (const id of removed) {
      const slot = this.#slots.get(id);
      if (!slot) continue;
      slot.detach();
      this.#slots.delete(id);
      this.#changed.delete(slot);
      this.#early.delete(slot);
    }
    for (const assignment of added) {
      const slot = new FollowerSlot(this, assignment);
      this.#slots.set(assignment.slot, slot);
      if (!slot.attach(this.#context, this.#replicas)) this.#early.add(slot);
      this.#changed.add(slot);
    }
    for (const position of positions) {
      const slot = this.#slots.get(position[0]);
      if (!slot) continue;
      this.#changed.add(slot);
      slot.moveTo(position);
    }
  }

  #read(
    slot: FollowerSlot,
    reading: Reading,
    terms: FetchTerms,
  ): readonly Buffer[] | Promise<readonly Buffer[]> {
    const { partition, position } = slot;
    if (!partition || !position || !slot.hasRecordsToSend || reading.isFull) return NO_RECORDS;
    let maxBytes = Math.min(terms.partitionMaxBytes, terms.responseMaxBytes - reading.bytes);
    if (partition.isLeaderThrottled && slot.isCatchingUp) {
      const delayMs = this.#throttle.delayMs();
      if (delayMs > 0) this.#poll?.finishWithin(delayMs);
      maxBytes = delayMs > 0 ? 0 : Math.min(maxBytes, this.#throttle.burstBytes - reading.bytes);
    }
    if (maxBytes <= 0) return NO_RECORDS;
    const { log } = partition;
    try {
      const read = log.read(position[1], log.logEndOffset, maxBytes, reading.bytes === 0);
      return read instanceof Promise
        ? read.catch((error: unknown) => this.#onReadError(slot, log, error))
        : read;
    } catch (error) {
      return this.#onReadError(slot, log, error);
    }
  }

  #onReadError(slot: FollowerSlot, log: Log, error: unknown): readonly Buffer[] {
    if (!(error instanceof KafkaError)) throw error;
    const { partition, position } = slot;
    if (partition?.log !== log) {
      // It has moved to another directory, where the next read finds it.
      this.#poll?.wake();
    } else if (position) {
      // Retention may have passed the follower since its position was checked.
      slot.refuse(findMismatch(log, position[1], NO_EPOCH) ?? { kind: 'unreadable' });
    }
    return NO_RECORDS;
  }

  #note(slot: FollowerSlot, records: readonly Buffer[], reading: Reading, terms: FetchTerms): void {
    const { partition } = slot;
    slot.checkHorizon(this.#context.settings.replicaLagTimeMaxMs);
    if (slot.refusal) reading.isUrgent = true;
    if (!partition || slot.refusal) return;
    if (records.length > 0) {
      reading.records.set(slot, records);
      reading.bytes += totalBytes(records);
      reading.isUrgent ||= reading.bytes < terms.minBytes && stopsShort(records, partition.log.logEndOffset);
    } else if (partition.log.logStartOffset > (slot.position?.[3] ?? Infinity)) {
      reading.isUrgent ||= partition.log.logStartOffset !== slot.sentLogStartOffset;
    }
    if (reading.bytes === 0 && partition.highWatermark !== slot.sentHighWatermark) this.#linger();
  }

  #answer(reading: Reading): ReplicaFetchResponse {
    const data: SlotData[] = [];
    const payload: Buffer[] = [];
    let refusals: [number, Refusal][] | undefined;
    for (const slot of this.#changed) {
      const { partition, refusal } = slot;
      if (refusal) {
        (refusals ??= []).push([slot.assignment.slot, refusal]);
        slot.refusal = undefined;
      } else if (partition && slot.position) {
        const records = reading.records.get(slot) ?? NO_RECORDS;
        const slotData = this.#send(slot, partition, totalBytes(records));
        if (slotData) data.push(slotData);
        for (const buffer of records) payload.push(buffer);
      }
      if (!slot.hasRecordsToSend) this.#changed.delete(slot);
    }
    return { data, refusals, payload };
  }

  /** Undefined if the follower knows it all. */
  #send(slot: FollowerSlot, partition: Partition, recordBytes: number): SlotData | undefined {
    const { highWatermark, logStartOffset } = partition.log;
    if (recordBytes > 0) {
      this.#context.counters.replicationBytesOut += recordBytes;
      if (partition.isLeaderThrottled && slot.isCatchingUp) this.#throttle.record(recordBytes);
      else if (partition.isLeaderThrottled) this.#throttle.recordUnthrottled(recordBytes);
      slot.position = undefined;
    } else if (highWatermark === slot.sentHighWatermark && logStartOffset === slot.sentLogStartOffset) {
      return undefined;
    }
    slot.sentHighWatermark = highWatermark;
    slot.sentLogStartOffset = logStartOffset;
    return [slot.assignment.slot, highWatermark, logStartOffset, recordBytes];
  }

  #linger(): void {
    if (this.#isLingering || !this.#poll) return;
    this.#isLingering = true;
    this.#poll.finishWithin(HIGH_WATERMARK_LINGER_MS);
  }

  #release(): void {
    const partitions = Array.from(this.#slots.values(), (slot) => slot.partition);
    this.#apply({ removed: [...this.#slots.keys()], positions: [] });
    this.#poll?.finish();
    // The high watermark may have been waiting for this follower to join the ISR.
    for (const partition of partitions) partition?.advance();
  }
}
