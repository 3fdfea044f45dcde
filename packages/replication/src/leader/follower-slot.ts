import type { ReplicationContext } from '../context.ts';
import type { HostedReplicas } from '../hosted-replicas.ts';
import { findMismatch } from '../partition/divergence.ts';
import { mayContinue } from '../partition/horizon.ts';
import type { Partition, PartitionEvent, PartitionWatcher } from '../partition/partition.ts';
import type { FollowerConnection, FollowerLink } from '../partition/remote-replica.ts';
import type { Refusal, SlotAssignment, SlotPosition } from '../peer-messages.ts';

export interface SlotOwner extends FollowerConnection {
  onSlotEvent(slot: FollowerSlot, event: PartitionEvent): void;
}

/** One partition of a follower's session, on the leader's side. */
export class FollowerSlot implements FollowerLink, PartitionWatcher {
  readonly assignment: SlotAssignment;
  /** Where the follower wants records from. Undefined once they are sent, until it asks again. */
  position: SlotPosition | undefined;
  /** Undefined until this broker has had the push that makes it leader at the slot's epoch. */
  partition: Partition | undefined;
  /** Owed to the follower. */
  refusal: Refusal | undefined;
  sentHighWatermark = -1;
  sentLogStartOffset = -1;
  readonly session: SlotOwner;

  constructor(session: SlotOwner, assignment: SlotAssignment) {
    this.session = session;
    this.assignment = assignment;
  }

  get isServed(): boolean {
    return this.partition !== undefined;
  }

  get hasRecordsToSend(): boolean {
    return this.position !== undefined && this.position.fetchOffset < (this.partition?.log.logEndOffset ?? 0);
  }

  /** A follower that holds all that is committed is in the ISR or about to join, and is never held back. */
  get isCatchingUp(): boolean {
    return this.position !== undefined && this.position.fetchOffset < (this.partition?.highWatermark ?? 0);
  }

  onPartitionEvent(event: PartitionEvent): void {
    this.session.onSlotEvent(this, event);
  }

  /** Returns false if the follower is ahead of this broker's metadata, and the slot must wait for a push. */
  attach(context: ReplicationContext, replicas: HostedReplicas): boolean {
    this.detach();
    const { leaderEpoch } = this.assignment;
    const partition = replicas.get(this.assignment);
    const leadership = partition?.leadership;
    if (leadership?.leaderEpoch === leaderEpoch && leadership.follower(this.session.brokerId)) {
      this.partition = partition;
      partition?.watch(this);
      if (this.position) this.moveTo(this.position);
      return true;
    }
    const isFenced = (context.metadataCache.partition(this.assignment)?.leaderEpoch ?? -1) > leaderEpoch;
    if (isFenced) this.refuse({ kind: 'fenced' });
    return isFenced;
  }

  detach(): void {
    this.partition?.unwatch(this);
    this.partition = undefined;
  }

  moveTo(position: SlotPosition): void {
    this.position = position;
    if (!this.partition) return;
    const mismatch = findMismatch(this.partition.log, position.fetchOffset, position.lastFetchedEpoch);
    if (mismatch) this.refuse(mismatch);
    else this.partition.recordFollowerFetch(this, position);
  }

  /** Call it after reading for the slot: a tombstone may go at any time until then. */
  checkHorizon(keepTombstonesMs: number): void {
    const { partition, position } = this;
    if (!partition || !position) return;
    const { log, state } = partition;
    const { fetchOffset, dropCount } = position;
    if (fetchOffset >= log.highWatermark && state.isr.includes(this.session.brokerId)) return;
    const { compaction, logStartOffset } = log;
    if (fetchOffset < compaction.horizonOffset) log.keepTombstonesFor(keepTombstonesMs);
    if (mayContinue({ dropCount, cleanedOffset: 0 }, fetchOffset, compaction)) return;
    // What the follower would throw away may be the last good copy of what is damaged here.
    const isWhole = log.damagedRanges.length === 0;
    this.refuse(isWhole ? { kind: 'behind-horizon', logStartOffset, ...compaction } : { kind: 'unreadable' });
  }

  refuse(refusal: Refusal): void {
    this.refusal = refusal;
    this.position = undefined;
  }
}
