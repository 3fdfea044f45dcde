import assert from 'node:assert/strict';
import { KafkaError, totalBytes } from '@odradek/protocol';
import type { RpcConnection } from '@odradek/rpc';
import type { Log } from '@odradek/storage';
import { NO_RECORDS } from '../batches.ts';
import { NO_BROKER_EPOCH, type ReplicationContext } from '../context.ts';
import { decodeFetch, encodeAnswer } from '../fetch-encoding.ts';
import { type PartitionRead, runFetch } from '../fetch-loop.ts';
import type { HostedReplicas } from '../hosted-replicas.ts';
import { LongPoll } from '../long-poll.ts';
import { findMismatch, NO_EPOCH } from '../partition/divergence.ts';
import type { Partition, PartitionEvent } from '../partition/partition.ts';
import {
  type FetchChanges,
  type FetchSettings,
  InterruptFetch,
  type ReplicaFetchRequest,
  type ReplicaFetchResponse,
  type SlotData,
  type SlotPosition,
  type SlotRefusal,
} from '../peer-messages.ts';
import type { Throttle } from '../throttle.ts';
import { FollowerSlot, type SlotOwner } from './follower-slot.ts';

/** A new high watermark travels with the next records, or alone after this long, unless consumers wait for it. */
const HIGH_WATERMARK_LINGER_MS = 25;

type Records = readonly Buffer[];

/** The leader's side of one fetcher's session. Each round visits only the slots that have changed. */
export class FollowerSession implements SlotOwner {
  readonly brokerId: number;
  fetchedAtMs = -Infinity;
  readonly #context: ReplicationContext;
  readonly #replicas: HostedReplicas;
  readonly #throttle: Throttle;
  /** It takes the answers. The fetches come on another, and the session ends with either. */
  readonly #connection: RpcConnection;
  readonly #slots = new Map<number, FollowerSlot>();
  /** In the order of their changes, so those left out of a full response come first in the next. */
  readonly #changed = new Set<FollowerSlot>();
  /** Slots whose follower had its push first. They wait here for ours, and so it need not back off. */
  readonly #early = new Set<FollowerSlot>();
  #settings: FetchSettings | undefined;
  #poll: LongPoll | undefined;
  #isLingering = false;
  #isJoined = false;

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
    connection.onClose(() => this.#release());
  }

  get brokerEpoch(): number {
    return this.#settings?.brokerEpoch ?? NO_BROKER_EPOCH;
  }

  /** Takes its fetches from this connection. Returns false unless it is the first, and the follower's own. */
  join(fetches: RpcConnection): boolean {
    if (this.#isJoined || fetches.peer.incarnationId !== this.#connection.peer.incarnationId) return false;
    this.#isJoined = true;
    fetches.handleBytes((message) => void this.#serve(message));
    fetches.handle(InterruptFetch, () => {
      this.#poll?.finish();
      return undefined;
    });
    fetches.onClose(() => this.close());
    this.#connection.onClose(() => fetches.close());
    return true;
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

  async #serve(message: Buffer): Promise<void> {
    try {
      this.#connection.sendBytes(encodeAnswer(await this.#fetch(decodeFetch(message))));
    } catch (error) {
      if (error instanceof assert.AssertionError) throw error;
      this.#context.platform.logger.error(
        { err: error },
        `Failed to handle a fetch of broker ${this.brokerId}`,
      );
      this.close();
    }
  }

  #fetch({ positions, changes }: ReplicaFetchRequest): Promise<ReplicaFetchResponse> {
    const settings = (this.#settings = changes?.settings ?? this.#settings);
    if (!settings || this.#poll) throw new Error('A fetch is out of turn');
    const { clock } = this.#context.platform;
    const poll = (this.#poll = new LongPoll(clock, settings.maxWaitMs));
    this.fetchedAtMs = clock.monotonicMs();
    this.#isLingering = false;
    if (changes) this.#changeSlots(changes);
    this.#moveSlots(positions);
    return runFetch(poll, {
      changed: this.#changed,
      minBytes: Math.max(settings.minBytes, 1),
      responseMaxBytes: () => settings.responseMaxBytes,
      partitionMaxBytes: () => settings.partitionMaxBytes,
      read: (slot, maxBytes, heldBytes) => {
        const records = this.#readLog(slot, maxBytes, heldBytes);
        return records instanceof Promise
          ? records.then((found) => this.#review(slot, found, heldBytes))
          : this.#review(slot, records, heldBytes);
      },
      answer: (reads) => this.#answer(reads),
    });
  }

  #changeSlots({ added = [], removed = [] }: FetchChanges): void {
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
  }

  #moveSlots(positions: readonly SlotPosition[]): void {
    for (const position of positions) {
      const slot = this.#slots.get(position.slot);
      if (!slot) continue;
      this.#changed.add(slot);
      slot.moveTo(position);
    }
  }

  #readLog(slot: FollowerSlot, maxBytes: number, heldBytes: number): Records | Promise<Records> {
    const { partition, position } = slot;
    if (!partition || !position || !slot.hasRecordsToSend) return NO_RECORDS;
    if (partition.isLeaderThrottled && slot.isCatchingUp) {
      const delayMs = this.#throttle.delayMs();
      if (delayMs > 0) this.#poll?.finishWithin(delayMs);
      maxBytes = delayMs > 0 ? 0 : Math.min(maxBytes, this.#throttle.burstBytes - heldBytes);
    }
    if (maxBytes <= 0) return NO_RECORDS;
    const { log } = partition;
    try {
      const read = log.read(position.fetchOffset, log.logEndOffset, maxBytes, heldBytes === 0);
      return read instanceof Promise
        ? read.catch((error: unknown) => this.#onReadError(slot, log, error))
        : read;
    } catch (error) {
      return this.#onReadError(slot, log, error);
    }
  }

  #onReadError(slot: FollowerSlot, log: Log, error: unknown): Records {
    if (!(error instanceof KafkaError)) throw error;
    const { partition, position } = slot;
    if (partition?.log !== log) {
      // It has moved to another directory, where the next read finds it.
      this.#poll?.wake();
    } else if (position) {
      // Retention may have passed the follower since its position was checked.
      slot.refuse(findMismatch(log, position.fetchOffset, NO_EPOCH) ?? { kind: 'unreadable' });
    }
    return NO_RECORDS;
  }

  #review(slot: FollowerSlot, records: Records, heldBytes: number): PartitionRead {
    slot.checkHorizon(this.#context.settings.replicaLagTimeMaxMs);
    const { partition, position, refusal } = slot;
    if (!partition || refusal) return { records: NO_RECORDS, visibleEndOffset: -1, isUrgent: !!refusal };
    const { logStartOffset, logEndOffset, highWatermark } = partition.log;
    if (records.length > 0) return { records, visibleEndOffset: logEndOffset, isUrgent: false };
    if (heldBytes === 0 && highWatermark !== slot.sentHighWatermark) this.#linger();
    // A DeleteRecords may be waiting for this follower to move its log start.
    const isUrgent =
      logStartOffset > (position?.logStartOffset ?? Infinity) && logStartOffset !== slot.sentLogStartOffset;
    return { records, visibleEndOffset: logEndOffset, isUrgent };
  }

  #answer(reads: ReadonlyMap<FollowerSlot, PartitionRead>): ReplicaFetchResponse {
    this.#poll = undefined;
    const data: SlotData[] = [];
    const payload: Buffer[] = [];
    let refusals: SlotRefusal[] | undefined;
    for (const slot of this.#changed) {
      const { partition, refusal } = slot;
      if (refusal) {
        (refusals ??= []).push({ ...refusal, slot: slot.assignment.slot });
        slot.refusal = undefined;
      } else if (partition && slot.position) {
        const records = reads.get(slot)?.records ?? NO_RECORDS;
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
    return { slot: slot.assignment.slot, highWatermark, logStartOffset, recordBytes };
  }

  #linger(): void {
    if (this.#isLingering || !this.#poll) return;
    this.#isLingering = true;
    if (this.#context.settings.selectsReplicasByRack) this.#poll.finish();
    else this.#poll.finishWithin(HIGH_WATERMARK_LINGER_MS);
  }

  #release(): void {
    const partitions = Array.from(this.#slots.values(), (slot) => slot.partition);
    this.#changeSlots({ removed: [...this.#slots.keys()] });
    this.#poll?.finish();
    // The high watermark may have been waiting for this follower to join the ISR.
    for (const partition of partitions) partition?.advance();
  }
}
