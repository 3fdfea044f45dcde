import { ErrorCode, KafkaError } from '@odradek/protocol';
import { Group } from './group.ts';
import { replayStoredGroup } from './membership/stored-group.ts';
import type { GroupRecord } from './records.ts';

/** Clients can make groups for nothing, so there has to be an end to them. */
export const MAX_GROUPS_PER_PARTITION = 100_000;

/** The groups of one partition of __consumer_offsets. An unknown group is treated as a vacant one. */
export class GroupTable {
  readonly #groups = new Map<string, Group>();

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

  replay(record: GroupRecord, nowMs: number): void {
    const group = this.open(record.groupId);
    if (record.kind === 'group') replayStoredGroup(group, record.value, nowMs);
    else if (record.value) group.offsets.set(record.topic, record.partition, record.value);
    else group.offsets.delete(record.topic, record.partition);
    if (record.value === null) this.release(group);
  }
}
