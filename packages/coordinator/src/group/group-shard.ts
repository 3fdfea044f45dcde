import { OFFSETS_TOPIC } from '@odradek/metadata';
import { messageOf } from '@odradek/platform';
import { ErrorCode, isRetriable, KafkaError, type TransactionMarker } from '@odradek/protocol';
import type { Shard } from '../runtime/coordinator-runtime.ts';
import type { InternalLog, KeyedRecord, TransactionalWrite } from '../runtime/internal-log.ts';
import type { Persister } from '../share/state/persister.ts';
import type { TransactionVerifier } from '../transaction/peers/transaction-verifier.ts';
import { heartbeat, type HeartbeatRequest } from './classic/deadlines.ts';
import { describeGroup, type GroupDescription } from './classic/describe.ts';
import type { JoinRequest } from './classic/join.ts';
import { type JoinReply, renewSession, type SyncReply } from './classic/member.ts';
import type { Leaver, LeaveResult } from './classic/rebalance.ts';
import type { SyncRequest } from './classic/sync.ts';
import { heartbeatAsClassic } from './consumer/classic-members.ts';
import { type ConsumerGroupDescription, describeConsumerGroup } from './consumer/describe.ts';
import {
  consumerHeartbeat,
  type ConsumerHeartbeatReply,
  type ConsumerHeartbeatRequest,
} from './consumer/heartbeat.ts';
import { type RegexResolver, storeMatches } from './consumer/regex-resolver.ts';
import { GroupStepper, type StepperOptions, type Transition } from './group-stepper.ts';
import { GroupTable } from './group-table.ts';
import { type Group, requireType } from './group.ts';
import {
  commitOffsets,
  type CommitRequest,
  failCommit,
  type TopicResults,
  type TransactionalCommitRequest,
} from './offsets/commit.ts';
import { deleteOffsets, type DeleteOffsetsRequest, offsetTombstones } from './offsets/delete.ts';
import { dropOrphanedOffsets, expireOffsets } from './offsets/expiry.ts';
import { type FetchedTopic, fetchOffsets, type WantedTopic, withholdUnstable } from './offsets/fetch.ts';
import { decodeRecord, encodeRecords, type GroupRecord } from './records.ts';
import { describeShareGroup, type ShareGroupDescription } from './share/describe.ts';
import { shareHeartbeat, type ShareHeartbeatReply, type ShareHeartbeatRequest } from './share/heartbeat.ts';
import { ShareOffsets } from './share/share-offsets.ts';
import { describeStreamsGroup, type StreamsGroupDescription } from './streams/describe.ts';
import { streamsHeartbeat, type StreamsHeartbeatRequest } from './streams/heartbeat.ts';
import { replyToHeartbeat, type StreamsHeartbeatResult } from './streams/reply.ts';
import { forceRebalance, join, leave, makeWayFor, settle, sync } from './transitions.ts';

/** Each record repeats the group id, so a small commit could build gigabytes before the log refused them. */
const MAX_COMMIT_KEY_BYTES = 32 * 1024 * 1024;

export interface ShardOptions extends StepperOptions {
  readonly regexes: RegexResolver;
  readonly persister: Pick<Persister, 'run'>;
}

/**
 * The groups that hash to one partition of __consumer_offsets, with a method for each request. A method
 * throws a KafkaError for what fails the whole request.
 */
export class GroupShard implements Shard {
  readonly shareOffsets: ShareOffsets;
  readonly #options: ShardOptions;
  readonly #log: InternalLog;
  readonly #groups = new GroupTable();
  readonly #stepper: GroupStepper;

  constructor(options: ShardOptions, log: InternalLog) {
    this.#options = options;
    this.#log = log;
    this.#stepper = new GroupStepper(options, this.#groups, log);
    this.shareOffsets = new ShareOffsets(options, this.#groups, this.#stepper, log);
  }

  groups(): readonly Group[] {
    return this.#groups.all();
  }

  async join(request: JoinRequest): Promise<JoinReply> {
    const { groupId } = request;
    this.#groups.requireRoomFor(groupId);
    const { type, isInUse } = this.#groups.peek(groupId).membership;
    if (type !== 'classic' && type !== 'share' && !isInUse) {
      const refusal = this.#stepper.write(groupId, (group, context) => makeWayFor(group, request, context));
      if (refusal) return refusal;
    }
    return this.#hold(groupId, (group, context) => join(group, request, context));
  }

  sync(request: SyncRequest): Promise<SyncReply> {
    return this.#hold(request.groupId, (group, context) => sync(group, request, context));
  }

  heartbeat(request: HeartbeatRequest): ErrorCode {
    const { membership } = this.#groups.peek(request.groupId);
    if (membership.type === 'classic')
      return heartbeat(membership, request, this.#options.clock.monotonicMs());
    if (membership.type !== 'consumer') return ErrorCode.UNKNOWN_MEMBER_ID;
    return this.#stepper.write(request.groupId, (_, context) =>
      heartbeatAsClassic(membership, request, context),
    );
  }

  async leave(groupId: string, leavers: readonly Leaver[]): Promise<LeaveResult[]> {
    const transition: Transition<LeaveResult[]> = (group, context) => leave(group, leavers, context);
    if (this.#groups.peek(groupId).membership.type !== 'classic') return this.#commit(groupId, transition);
    const [response] = this.#stepper.run(groupId, transition);
    // Or a failover could bring the last member back, to hold up the next rebalance for a whole session.
    if (this.#groups.peek(groupId).membership.state === 'Empty') await this.#log.whenCommitted();
    return response;
  }

  /** The group's regular expressions are matched against `visibleTopics` when that is due, and after the answer. */
  async consumerHeartbeat(
    request: ConsumerHeartbeatRequest,
    visibleTopics: () => readonly string[] | undefined,
  ): Promise<ConsumerHeartbeatReply> {
    const { groupId } = request;
    this.#groups.requireRoomFor(groupId);
    const reply = this.#stepper.write(groupId, (group, context) =>
      consumerHeartbeat(group, request, context),
    );
    if (request.memberEpoch >= 0) this.#resolveRegexes(groupId, visibleTopics);
    await this.#log.whenCommitted();
    return reply;
  }

  async shareHeartbeat(request: ShareHeartbeatRequest): Promise<ShareHeartbeatReply> {
    this.#groups.requireRoomFor(request.groupId);
    const reply = await this.#commit(request.groupId, (group, context) =>
      shareHeartbeat(group, request, context),
    );
    this.shareOffsets.initializeSubscribed(request.groupId);
    return reply;
  }

  async streamsHeartbeat(request: StreamsHeartbeatRequest): Promise<StreamsHeartbeatResult> {
    const { groupId } = request;
    this.#groups.requireRoomFor(groupId);
    const before = this.#stepper.write(groupId, (group, context) =>
      streamsHeartbeat(group, request, context),
    );
    return this.#commit(groupId, (group, context) =>
      replyToHeartbeat(requireType(group, 'streams'), before, request, context),
    );
  }

  /** Throws GROUP_ID_NOT_FOUND unless the group has members. */
  rebalance(groupId: string): Promise<void> {
    return this.#commit(groupId, forceRebalance);
  }

  /** The offsets are pending until the transaction's marker. */
  async commitOffsetsInTransaction(
    request: TransactionalCommitRequest,
    verifier: Pick<TransactionVerifier, 'verify'>,
  ): Promise<readonly TopicResults[]> {
    const { transactionalId, producerId, producerEpoch } = request;
    const write = this.#log.beginTransactionalWrite(producerId, producerEpoch);
    if (write.guard) {
      const partitions = [{ topic: OFFSETS_TOPIC, partition: this.#log.partition }];
      const [errorCode] = await verifier.verify(transactionalId, producerId, producerEpoch, partitions);
      if (errorCode) throw new KafkaError(toCommitError(errorCode));
    }
    return this.commitOffsets(request, write);
  }

  async commitOffsets(
    request: CommitRequest | TransactionalCommitRequest,
    transaction?: TransactionalWrite,
  ): Promise<readonly TopicResults[]> {
    const { groupId } = request;
    this.#groups.requireRoomFor(groupId);
    const { records, response } = commitOffsets(
      this.#groups.peek(groupId),
      request,
      this.#stepper.context(groupId),
    );
    if (records.length === 0) return response;
    if (records.length * Buffer.byteLength(groupId) > MAX_COMMIT_KEY_BYTES) {
      return failCommit(response, ErrorCode.INVALID_COMMIT_OFFSET_SIZE);
    }
    try {
      this.#log.append(encodeRecords(groupId, records), transaction);
      await this.#log.whenCommitted();
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      const isTooLarge = error.code === ErrorCode.MESSAGE_TOO_LARGE;
      return failCommit(response, isTooLarge ? ErrorCode.INVALID_COMMIT_OFFSET_SIZE : error.code);
    }
    this.#options.counts.committedOffsets += records.length;
    return response;
  }

  async fetchOffsets(
    groupId: string,
    wanted: readonly WantedTopic[] | null,
    requireStable = false,
    { memberId, memberEpoch }: { memberId: string | null; memberEpoch: number } = {
      memberId: null,
      memberEpoch: -1,
    },
  ): Promise<FetchedTopic[]> {
    const group = this.#groups.peek(groupId);
    const refusal = 'admitFetch' in group.membership && group.membership.admitFetch(memberId, memberEpoch);
    if (refusal) throw new KafkaError(refusal);
    const latest = fetchOffsets(group, wanted, this.#options.metadataCache);
    const topics = requireStable ? withholdUnstable(group, latest) : latest;
    await this.#log.whenCommitted();
    return topics;
  }

  async deleteOffsets(request: DeleteOffsetsRequest): Promise<readonly TopicResults[]> {
    const group = this.#groups.peek(request.groupId);
    const { records, response } = deleteOffsets(group, request, this.#stepper.context(group.id));
    this.#log.appendInBulk(encodeRecords(group.id, records));
    await this.#log.whenCommitted();
    return response;
  }

  /** Throws GROUP_ID_NOT_FOUND unless it is a classic group. */
  describeGroup(groupId: string): GroupDescription {
    return { groupId, ...describeGroup(requireType(this.#groups.peek(groupId), 'classic')) };
  }

  /** Throws GROUP_ID_NOT_FOUND unless it is a consumer group. */
  describeConsumerGroup(groupId: string): ConsumerGroupDescription {
    const group = requireType(this.#groups.peek(groupId), 'consumer');
    return describeConsumerGroup(group, this.#stepper.context(groupId));
  }

  /** Throws GROUP_ID_NOT_FOUND unless it is a share group. */
  describeShareGroup(groupId: string): ShareGroupDescription {
    return describeShareGroup(
      requireType(this.#groups.peek(groupId), 'share'),
      this.#stepper.context(groupId),
    );
  }

  /** Throws GROUP_ID_NOT_FOUND unless it is a streams group. */
  describeStreamsGroup(groupId: string): StreamsGroupDescription {
    return describeStreamsGroup(
      requireType(this.#groups.peek(groupId), 'streams'),
      this.#stepper.context(groupId),
    );
  }

  async deleteGroup(groupId: string): Promise<void> {
    while (this.shareOffsets.hasState(groupId)) {
      const errorCode = (await this.shareOffsets.delete(groupId)).find(Boolean);
      if (errorCode) throw new KafkaError(errorCode);
    }
    const group = this.#groups.peek(groupId);
    if (group.membership.state !== 'Empty') throw new KafkaError(ErrorCode.NON_EMPTY_GROUP);
    const isKnown = !group.isVacant;
    const partitions = [...group.offsets.entries(), ...group.offsets.pending.partitions()];
    if (isKnown)
      this.#log.appendInBulk(
        encodeRecords(groupId, [...offsetTombstones(partitions), ...group.membership.tombstones()]),
      );
    await this.#log.whenCommitted();
    if (!isKnown) throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND);
  }

  /** Deletes the offsets past their retention, and then the groups that have nothing left. A share group stays. */
  expire(): void {
    this.deleteOrphanedOffsets();
    this.#sweep((group) => expireOffsets(group, this.#stepper.context(group.id)));
    this.#sweep(({ membership, offsets }) =>
      membership.isInUse || membership.type === 'share' || !offsets.isEmpty ? [] : membership.tombstones(),
    );
  }

  deleteOrphanedOffsets(): void {
    this.#sweep((group) => dropOrphanedOffsets(group, this.#options.metadataCache));
  }

  replay(record: KeyedRecord, producerId?: number): void {
    const decoded = decodeRecord(record);
    if (decoded) this.#groups.replay(decoded, producerId, this.#options.clock.monotonicMs());
  }

  replayMarker(marker: TransactionMarker): void {
    this.#groups.replayMarker(marker);
  }

  /** Members get a whole session in which to find their new coordinator. */
  activate(): void {
    const nowMs = this.#options.clock.monotonicMs();
    for (const { id, membership } of this.#groups.all()) {
      if (membership.type === 'classic')
        for (const member of membership.members.values()) renewSession(member, nowMs);
      if (membership.isInUse)
        this.#stepper.run(id, (group, context) => settle(group, membership, ErrorCode.NONE, context));
    }
    this.deleteOrphanedOffsets();
  }

  close(): void {
    this.#stepper.close();
  }

  /** Holds a request until some transition replies to it, and the reply until what it tells of is committed. */
  async #hold<R extends { errorCode?: number }>(
    groupId: string,
    transition: Transition<R | undefined>,
  ): Promise<R> {
    const reply = await this.#stepper.hold(groupId, transition);
    if (!reply.errorCode) await this.#log.whenCommitted();
    return reply;
  }

  async #commit<R>(groupId: string, transition: Transition<R>): Promise<R> {
    const response = this.#stepper.write(groupId, transition);
    await this.#log.whenCommitted();
    return response;
  }

  #resolveRegexes(groupId: string, visibleTopics: () => readonly string[] | undefined): void {
    const { regexes, logger } = this.#options;
    const { membership } = this.#groups.peek(groupId);
    if (membership.type !== 'consumer' || !regexes.isDue(membership)) return;
    const topicNames = visibleTopics();
    if (!topicNames) return;
    regexes
      .search(membership, topicNames, (matches) => {
        if (this.#groups.peek(groupId).membership !== membership) return;
        this.#stepper.write(groupId, (_, context) => storeMatches(membership, matches, context));
      })
      .catch((error: unknown) =>
        logger.warn({ group: groupId }, `Cannot match its topics yet: ${messageOf(error)}`),
      );
  }

  /** A failure leaves the records for the next periodic check. */
  #sweep(tombstonesFor: (group: Group) => GroupRecord[]): void {
    try {
      this.#log.appendInBulk(
        this.#groups.all().flatMap((group) => encodeRecords(group.id, tombstonesFor(group))),
      );
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      this.#options.logger.warn(`Cannot delete stale offsets and groups yet: ${messageOf(error)}`);
    }
  }
}

/** The transaction coordinator's troubles must not send the client looking for another group coordinator. */
function toCommitError(verificationError: number): number {
  if (verificationError === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH;
  return isRetriable(verificationError) ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS : verificationError;
}
