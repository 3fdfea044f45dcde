import { type ClusterImage, isAssignmentUnreadable } from '@odradek/metadata';
import {
  ErrorCode,
  type OffsetCommitApi,
  type RequestOf,
  type TxnOffsetCommitApi,
  ZERO_UUID,
} from '@odradek/protocol';
import type { Group } from '../group.ts';
import { renewSession } from '../membership/member.ts';
import type { Step } from '../membership/step.ts';
import type { OffsetEntry } from './committed-offsets.ts';
import type { OffsetChange, TopicResults } from './results.ts';

export type CommitRequest = RequestOf<typeof OffsetCommitApi>;
export type TransactionalCommitRequest = RequestOf<typeof TxnOffsetCommitApi>;

/** OffsetCommit and TxnOffsetCommit: which offsets to store, and why not the others. */
export function planCommit(
  group: Group,
  request: CommitRequest | TransactionalCommitRequest,
  image: ClusterImage,
  step: Pick<Step, 'nowMs' | 'timestampMs' | 'settings'>,
): OffsetChange {
  const isTransactional = 'transactionalId' in request;
  const senderError = isTransactional
    ? admitProducer(group, request)
    : admitCommitter(group, request, step.nowMs);
  const commitTimestamp = step.timestampMs;
  const retentionTimeMs = isTransactional ? -1 : request.retentionTimeMs;
  const expireTimestamp =
    retentionTimeMs < 0 ? -1 : Math.min(commitTimestamp + retentionTimeMs, Number.MAX_SAFE_INTEGER);
  const accepted: OffsetEntry[] = [];
  const results: TopicResults[] = request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(
      ({ partitionIndex, committedOffset, committedLeaderEpoch, committedMetadata }) => {
        const topic = image.topic(name);
        const metadata = committedMetadata ?? '';
        if (!topic?.partitions[partitionIndex])
          return { partitionIndex, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
        if (senderError !== ErrorCode.NONE) return { partitionIndex, errorCode: senderError };
        if (metadata.length > step.settings.offsetMetadataMaxBytes) {
          return { partitionIndex, errorCode: ErrorCode.OFFSET_METADATA_TOO_LARGE };
        }
        const position = { offset: committedOffset, leaderEpoch: committedLeaderEpoch, metadata };
        // Under a stand-in's id, the commit would be dropped when the real topic returns.
        const topicId = isAssignmentUnreadable(topic) ? ZERO_UUID : topic.id;
        const committed = { ...position, commitTimestamp, expireTimestamp, topicId };
        accepted.push({ topic: name, partition: partitionIndex, committed });
        return { partitionIndex, errorCode: ErrorCode.NONE };
      },
    ),
  }));
  return { accepted, results };
}

/** A member's commit counts as a heartbeat. */
function admitCommitter(group: Group, request: CommitRequest, nowMs: number): ErrorCode {
  const generation = request.generationIdOrMemberEpoch;
  // Tools, and consumers that assign their own partitions, commit from outside any generation.
  if (generation < 0 && group.state === 'Empty') return ErrorCode.NONE;
  if (group.isVacant) return ErrorCode.ILLEGAL_GENERATION;
  const member = group.identifyInGeneration(request, generation);
  if (typeof member === 'number') return member;
  // Commits are welcome while a rebalance is prepared, when members give up their partitions, but not
  // between the new generation and its assignment, when nobody owns any.
  if (group.state === 'CompletingRebalance') return ErrorCode.REBALANCE_IN_PROGRESS;
  renewSession(member, nowMs);
  return ErrorCode.NONE;
}

/**
 * A producer may name the member whose positions it commits, and is then refused if the group has moved on without
 * that member (KIP-447). One that names none is fenced by its transactional id alone.
 */
function admitProducer(group: Group, request: TransactionalCommitRequest): ErrorCode {
  const { generationIdOrMemberEpoch: generation, memberId, groupInstanceId } = request;
  const namesNobody = memberId === '' && groupInstanceId === null;
  if (generation < 0 && (namesNobody || group.state === 'Empty')) return ErrorCode.NONE;
  if (group.isVacant) return ErrorCode.ILLEGAL_GENERATION;
  const member = group.identifyInGeneration(request, generation);
  return typeof member === 'number' ? member : ErrorCode.NONE;
}
