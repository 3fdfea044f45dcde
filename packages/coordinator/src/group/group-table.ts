import assert from 'node:assert/strict';
import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import { ClassicGroup } from './classic/classic-group.ts';
import { ConsumerGroup } from './consumer/consumer-group.ts';
import { Group } from './group.ts';
import { replayStoredGroup } from './classic/stored-group.ts';
import { type GroupRecord, groupTypeOf } from './records.ts';
import { ShareGroup } from './share/share-group.ts';
import { StreamsGroup } from './streams/streams-group.ts';

const EPOCH_GROUPS = { consumer: ConsumerGroup, share: ShareGroup, streams: StreamsGroup };

/** Clients can make groups for nothing, so there has to be an end to them. */
export const MAX_GROUPS_PER_PARTITION = 100_000;

/** The groups of one partition of __consumer_offsets. An unknown group is treated as a vacant one. */
export class GroupTable {
  readonly #groups = new Map<string, Group>();
  /** The groups for which each open transaction has committed offsets. */
  readonly #groupIdsByProducer = new Map<number, Set<string>>();

  all(): Group[] {
    return [...this.#groups.values()];
  }

  /** For reading: the group is not kept if it is unknown. */
  peek(groupId: string): Group {
    return this.#groups.get(groupId) ?? new Group(groupId);
  }

  requireRoomFor(groupId: string): void {
    if (this.#groups.size >= MAX_GROUPS_PER_PARTITION && !this.#groups.has(groupId)) {
      throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE, 'The coordinator holds too many groups');
    }
  }

  /** For changing: `release` must follow. */
  open(groupId: string): Group {
    const group = this.peek(groupId);
    this.#groups.set(groupId, group);
    return group;
  }

  release(group: Group): void {
    if (this.#groups.get(group.id)?.isVacant) this.#groups.delete(group.id);
  }

  replay(record: GroupRecord & { groupId: string }, producerId: number | undefined, nowMs: number): void {
    const group = this.open(record.groupId);
    if (record.kind === 'offset') group.offsets.replay(record, record.value, producerId);
    else group.membership = replayMembership(group.membership, record, nowMs);
    if (producerId !== undefined) {
      const groupIds = this.#groupIdsByProducer.get(producerId) ?? new Set<string>();
      this.#groupIdsByProducer.set(producerId, groupIds.add(group.id));
    }
    if (record.value === null) this.release(group);
  }

  replayMarker({ producerId, isCommit }: TransactionMarker): void {
    for (const groupId of this.#groupIdsByProducer.get(producerId) ?? []) {
      const group = this.peek(groupId);
      group.offsets.replayMarker(producerId, isCommit);
      this.release(group);
    }
    this.#groupIdsByProducer.delete(producerId);
  }
}

/** A value of another type changes the group's type. A tombstone of another is from before it changed. */
function replayMembership(
  membership: Group['membership'],
  record: GroupRecord,
  nowMs: number,
): Group['membership'] {
  const type = groupTypeOf(record);
  if (!record.value && membership.type !== type) return membership;
  if (record.kind === 'classic') {
    const classic = membership.type === 'classic' && record.value ? membership : new ClassicGroup();
    if (record.value) replayStoredGroup(classic, record.value, nowMs);
    return classic;
  }
  assert(type !== 'classic', 'a classic group has one kind of record');
  const group = membership.type === type ? membership : new EPOCH_GROUPS[type]();
  if (record.kind === group.kinds.groupEpoch && !record.value) return new ClassicGroup();
  group.replay(record);
  return group;
}
