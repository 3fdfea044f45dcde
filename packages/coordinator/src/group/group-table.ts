import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import { Group } from './group.ts';
import { replayStoredGroup } from './classic/stored-group.ts';
import type { GroupRecord } from './records.ts';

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
    if (group.isVacant) this.#groups.delete(group.id);
  }

  replay(record: GroupRecord & { groupId: string }, producerId: number | undefined, nowMs: number): void {
    const group = this.open(record.groupId);
    if (record.kind === 'classic') replayStoredGroup(group.membership, record.value, nowMs);
    else group.offsets.replay(record, record.value, producerId);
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
