import type { ClusterImage } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import {
  assignableTopics,
  type Assignment,
  hashOf,
  type PartitionKey,
  partitionKey,
  toAssignment,
} from '../epochs/assignment.ts';
import { EpochGroup, type EpochMember } from '../epochs/epoch-group.ts';
import type { Membership } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import type { ShareProfile } from './records.ts';
import { fromStored, initializedIn, NO_STATE_PARTITIONS } from './state-partitions.ts';

export const SHARE_GROUP_STATES = ['Empty', 'Stable'] as const;

export interface ShareMember extends EpochMember {
  readonly profile: ShareProfile;
  readonly assigned: Assignment;
}

export function newShareMember(id: string): ShareMember {
  const profile = { rackId: null, clientId: '', clientHost: '', subscribedTopicNames: [] };
  return { id, epoch: 0, previousEpoch: -1, state: 'Stable', profile, assigned: new Set() };
}

/** The members of a share group (KIP-932). Several may hold one partition, so none ever waits for another. */
export class ShareGroup extends EpochGroup<ShareMember, Assignment> implements Membership {
  readonly type = 'share';
  readonly protocolType = 'share';
  readonly kinds = {
    groupEpoch: 'shareGroupEpoch',
    targetEpoch: 'shareTargetEpoch',
    ofMember: ['shareProgress', 'shareTarget', 'shareMember'],
  } as const;
  statePartitions = NO_STATE_PARTITIONS;

  override get state(): (typeof SHARE_GROUP_STATES)[number] {
    return this.members.size === 0 ? 'Empty' : 'Stable';
  }

  override awaitedMembers(): string[] {
    return [];
  }

  override replay(record: GroupRecord): void {
    super.replay(record);
    switch (record.kind) {
      case 'shareMember': {
        const { memberId, value: profile } = record;
        this.replayProfile(memberId, profile && { profile });
        break;
      }
      case 'shareTarget':
        this.replayTarget(record.memberId, record.value && toAssignment(record.value.topicPartitions));
        break;
      case 'shareProgress': {
        const { memberId, value } = record;
        this.replayProgress(
          memberId,
          value && {
            epoch: value.memberEpoch,
            previousEpoch: value.previousMemberEpoch,
            assigned: toAssignment(value.assignedPartitions),
          },
        );
        break;
      }
      case 'shareStatePartitions':
        this.statePartitions = record.value ? fromStored(record.value) : NO_STATE_PARTITIONS;
        this.derived = {};
        break;
      default:
    }
  }

  /** By topic id, the partitions of the subscribed topics that members may be given. */
  assignablePartitions(image: ClusterImage): Map<string, PartitionKey[]> {
    return new Map(
      assignableTopics(this.subscribedTopics(), image).map(({ id }) => [
        id,
        initializedIn(this.statePartitions, id).map((partition) => partitionKey(id, partition)),
      ]),
    );
  }

  /** Its progress is kept by the share coordinator, and not as committed offsets. */
  admitCommit(): ErrorCode {
    return ErrorCode.GROUP_ID_NOT_FOUND;
  }

  protected override ownTombstones(): GroupRecord[] {
    return [{ kind: 'shareStatePartitions', value: null }];
  }

  protected override newMember(id: string): ShareMember {
    return newShareMember(id);
  }

  protected override topicNames(): string[] {
    return [...this.members.values()].flatMap(({ profile }) => profile.subscribedTopicNames);
  }

  protected override hashTopics(image: ClusterImage): number {
    return hashOf(Array.from(this.assignablePartitions(image), ([id, keys]) => `${id}:${keys.length}`));
  }
}
