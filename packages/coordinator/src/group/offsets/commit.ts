import { isAssignmentUnreadable } from '@odradek/metadata';
import {
  ErrorCode,
  type OffsetCommitApi,
  type RequestOf,
  type TxnOffsetCommitApi,
  ZERO_UUID,
} from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { Commit } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import type { Context, Outcome } from '../transition.ts';

export type CommitRequest = RequestOf<typeof OffsetCommitApi> & { readonly knowsMemberEpochs: boolean };
export type TransactionalCommitRequest = RequestOf<typeof TxnOffsetCommitApi>;

export interface TopicResults {
  readonly name: string;
  readonly partitions: readonly { readonly partitionIndex: number; readonly errorCode: number }[];
}

/** OffsetCommit and TxnOffsetCommit: which offsets to store, and why not the others. */
export function commitOffsets(
  group: Group,
  request: CommitRequest | TransactionalCommitRequest,
  { image, settings, nowMs, timestampMs }: Context,
): Outcome<TopicResults[]> {
  const retentionTimeMs = 'transactionalId' in request ? -1 : request.retentionTimeMs;
  const expireTimestamp =
    retentionTimeMs < 0 ? -1 : Math.min(timestampMs + retentionTimeMs, Number.MAX_SAFE_INTEGER);
  const records: GroupRecord[] = [];
  const accepted: Commit['partitions'][number][] = [];
  const response = request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(
      ({ partitionIndex, committedOffset, committedLeaderEpoch, committedMetadata, ...rest }) => {
        const topic = image.topic(name);
        const metadata = committedMetadata ?? '';
        if (!topic?.partitions[partitionIndex])
          return { partitionIndex, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
        if (metadata.length > settings.offsetMetadataMaxBytes) {
          return { partitionIndex, errorCode: ErrorCode.OFFSET_METADATA_TOO_LARGE };
        }
        // Under a stand-in's id, the commit would be dropped when the real topic returns.
        const topicId = isAssignmentUnreadable(topic) ? ZERO_UUID : topic.id;
        // Only version 1 lets the client say when it commits.
        const commitTimestamp =
          'commitTimestamp' in rest && rest.commitTimestamp >= 0 ? rest.commitTimestamp : timestampMs;
        const value = {
          offset: committedOffset,
          leaderEpoch: committedLeaderEpoch,
          metadata,
          commitTimestamp,
          expireTimestamp,
          topicId,
        };
        records.push({ kind: 'offset', topic: name, partition: partitionIndex, value });
        accepted.push({ topic: name, topicId: topic.id, partition: partitionIndex });
        return { partitionIndex, errorCode: ErrorCode.NONE };
      },
    ),
  }));
  const senderError = admitSender(group, request, accepted, nowMs);
  return senderError ? { records: [], response: failCommit(response, senderError) } : { records, response };
}

/** The answer when none of the offsets is stored after all. */
export function failCommit(results: readonly TopicResults[], errorCode: number): TopicResults[] {
  return results.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map((result) =>
      result.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION ? result : { ...result, errorCode },
    ),
  }));
}

/**
 * Tools, and consumers that assign their own partitions, commit to an empty group from outside any generation. A
 * producer that names no member is fenced by its transactional id alone; one that does is judged as that member (KIP-447).
 */
function admitSender(
  group: Group,
  request: CommitRequest | TransactionalCommitRequest,
  partitions: Commit['partitions'],
  nowMs: number,
): ErrorCode {
  const { generationIdOrMemberEpoch: generation, memberId, groupInstanceId } = request;
  const isTransactional = 'transactionalId' in request;
  if (group.membership.type === 'share') return group.membership.admitCommit();
  const isBareProducer = isTransactional && memberId === '' && groupInstanceId === null;
  if (generation < 0 && (isBareProducer || group.membership.members.size === 0)) return ErrorCode.NONE;
  const knowsMemberEpochs = isTransactional || request.knowsMemberEpochs;
  if (group.isVacant) return knowsMemberEpochs ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.ILLEGAL_GENERATION;
  const commit = {
    memberId,
    groupInstanceId,
    generationOrEpoch: generation,
    partitions,
    isTransactional,
    knowsMemberEpochs,
  };
  return group.membership.admitCommit(commit, nowMs);
}
