import { type ClusterImage, OFFSETS_TOPIC, type TopicPartition } from '@odradek/metadata';
import { deferred, messageOf } from '@odradek/platform';
import { ErrorCode, isRetriable, KafkaError, type TransactionMarker } from '@odradek/protocol';
import type { Shard } from '../runtime/coordinator-runtime.ts';
import type { InternalLog, KeyedRecord, TransactionalWrite } from '../runtime/internal-log.ts';
import type { TransactionVerifier } from '../transaction/peers/transaction-verifier.ts';
import { describeGroup, type GroupDescription } from './describe.ts';
import { GroupStepper, type StepperOptions } from './group-stepper.ts';
import { GroupTable } from './group-table.ts';
import type { Group, MemberIdentity } from './group.ts';
import { heartbeat, type HeartbeatRequest } from './membership/heartbeat.ts';
import { join, type JoinRequest } from './membership/join.ts';
import { leave, type LeaveResult } from './membership/leave.ts';
import { type JoinReply, refuseHeldRequests, renewSession, type SyncReply } from './membership/member.ts';
import type { Step } from './membership/step.ts';
import { sync, type SyncRequest } from './membership/sync.ts';
import { type CommitRequest, planCommit, type TransactionalCommitRequest } from './offsets/commit.ts';
import { type DeleteOffsetsRequest, planOffsetDeletion } from './offsets/delete.ts';
import { expiredOffsets, isOrphaned } from './offsets/expiry.ts';
import { type FetchedTopic, fetchOffsets, type WantedTopic, withholdUnstable } from './offsets/fetch.ts';
import { failAccepted, type TopicResults } from './offsets/results.ts';
import { decodeRecord, groupRecord, offsetRecord } from './records.ts';

/** Each record repeats the group id, so a small commit could build gigabytes before the log refused them. */
const MAX_COMMIT_KEY_BYTES = 32 * 1024 * 1024;

export interface ShardOptions extends StepperOptions {
  readonly metadataCache: ClusterImage;
  readonly onOffsetsCommitted: (count: number) => void;
}

/**
 * The groups that hash to one partition of __consumer_offsets, with a method for each request. A method
 * throws a KafkaError for what fails the whole request.
 */
export class GroupShard implements Shard {
  readonly #options: ShardOptions;
  readonly #log: InternalLog;
  readonly #groups = new GroupTable();
  readonly #stepper: GroupStepper;
  #isClosed = false;

  constructor(options: ShardOptions, log: InternalLog) {
    this.#options = options;
    this.#log = log;
    this.#stepper = new GroupStepper(options, this.#groups, log);
  }

  groups(): readonly Group[] {
    return this.#groups.all();
  }

  async join(request: JoinRequest): Promise<JoinReply> {
    this.#groups.requireRoomFor(request.groupId);
    return this.#hold(request, join);
  }

  sync(request: SyncRequest): Promise<SyncReply> {
    return this.#hold(request, sync);
  }

  heartbeat(request: HeartbeatRequest): ErrorCode {
    return heartbeat(this.#groups.peek(request.groupId), request, this.#options.clock.monotonicMs());
  }

  async leave(groupId: string, leavers: readonly MemberIdentity[]): Promise<LeaveResult[]> {
    const { result } = this.#run(groupId, (group, step) => leave(group, leavers, step));
    // Or a failover could bring the last member back, to hold up the next rebalance for a whole session.
    if (this.#groups.peek(groupId).state === 'Empty') await this.#log.whenCommitted();
    return result;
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
    const { clock, settings, metadataCache, onOffsetsCommitted } = this.#options;
    const context = { nowMs: clock.monotonicMs(), timestampMs: clock.nowMs(), settings };
    this.#groups.requireRoomFor(request.groupId);
    const { accepted, results } = planCommit(
      this.#groups.peek(request.groupId),
      request,
      metadataCache,
      context,
    );
    if (accepted.length === 0) return results;
    if (accepted.length * Buffer.byteLength(request.groupId) > MAX_COMMIT_KEY_BYTES) {
      return failAccepted(results, ErrorCode.INVALID_COMMIT_OFFSET_SIZE);
    }
    try {
      this.#log.append(
        accepted.map((entry) => offsetRecord(request.groupId, entry, entry.committed)),
        transaction,
      );
      await this.#log.whenCommitted();
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      const isTooLarge = error.code === ErrorCode.MESSAGE_TOO_LARGE;
      return failAccepted(results, isTooLarge ? ErrorCode.INVALID_COMMIT_OFFSET_SIZE : error.code);
    }
    onOffsetsCommitted(accepted.length);
    return results;
  }

  async fetchOffsets(
    groupId: string,
    wanted: readonly WantedTopic[] | null,
    requireStable = false,
  ): Promise<FetchedTopic[]> {
    const group = this.#groups.peek(groupId);
    const latest = fetchOffsets(group, wanted, this.#options.metadataCache);
    const topics = requireStable ? withholdUnstable(group, latest) : latest;
    await this.#log.whenCommitted();
    return topics;
  }

  async deleteOffsets(request: DeleteOffsetsRequest): Promise<readonly TopicResults[]> {
    const group = this.#groups.peek(request.groupId);
    const { accepted, results } = planOffsetDeletion(group, request, this.#options.metadataCache);
    this.#log.appendInBulk(tombstones(group, accepted));
    await this.#log.whenCommitted();
    return results;
  }

  describeGroup(groupId: string): GroupDescription {
    return describeGroup(this.#groups.peek(groupId));
  }

  async deleteGroup(groupId: string): Promise<void> {
    const group = this.#groups.peek(groupId);
    if (group.state !== 'Empty') throw new KafkaError(ErrorCode.NON_EMPTY_GROUP);
    const isKnown = !group.isVacant;
    const partitions = [...group.offsets.entries(), ...group.pendingOffsets.partitions()];
    if (isKnown) this.#log.appendInBulk([...tombstones(group, partitions), groupRecord(groupId, null)]);
    await this.#log.whenCommitted();
    if (!isKnown) throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND);
  }

  /** Deletes the offsets past their retention, and then the groups that have nothing left. */
  expire(): void {
    const { clock, settings } = this.#options;
    this.deleteOrphanedOffsets();
    this.#sweep((group) =>
      staleTombstones(group, expiredOffsets(group, settings.offsetsRetentionMs, clock.nowMs())),
    );
    this.#sweep((group) => (group.isInUse || group.hasOffsets ? [] : [groupRecord(group.id, null)]));
  }

  deleteOrphanedOffsets(): void {
    const { metadataCache } = this.#options;
    this.#sweep((group) =>
      staleTombstones(
        group,
        group.offsets.entries().filter((entry) => isOrphaned(entry, metadataCache)),
      ),
    );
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
    for (const group of this.#groups.all()) {
      for (const member of group.members.values()) renewSession(member, nowMs);
      this.#stepper.watch(group);
    }
    this.deleteOrphanedOffsets();
  }

  close(): void {
    const nowMs = this.#options.clock.monotonicMs();
    this.#isClosed = true;
    this.#stepper.close();
    for (const group of this.#groups.all()) {
      for (const member of group.members.values())
        refuseHeldRequests(member, ErrorCode.NOT_COORDINATOR, nowMs);
    }
  }

  /** Holds a request until some transition replies to it, and the reply until what it tells of is committed. */
  async #hold<Request extends { groupId: string }, Reply extends { errorCode?: number }>(
    request: Request,
    transition: (group: Group, request: Request, reply: (reply: Reply) => void, step: Step) => void,
  ): Promise<Reply> {
    const { promise, resolve } = deferred<Reply>();
    const { storeError } = this.#run(request.groupId, (group, step) =>
      transition(group, request, resolve, step),
    );
    if (storeError !== ErrorCode.NONE) throw new KafkaError(storeError);
    const reply = await promise;
    if (!reply.errorCode) await this.#log.whenCommitted();
    return reply;
  }

  #run<T>(groupId: string, transition: (group: Group, step: Step) => T): { result: T; storeError: number } {
    if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    return this.#stepper.run(groupId, transition);
  }

  /** A failure leaves the records for the next periodic check. */
  #sweep(tombstonesFor: (group: Group) => KeyedRecord[]): void {
    try {
      this.#log.appendInBulk(this.#groups.all().flatMap(tombstonesFor));
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      this.#options.logger.warn(`Cannot delete stale offsets and groups yet: ${messageOf(error)}`);
    }
  }
}

function tombstones(group: Group, entries: readonly TopicPartition[]): KeyedRecord[] {
  return entries.map((entry) => offsetRecord(group.id, entry, null));
}

/** A tombstone would also delete the newer offset that a transaction is about to commit. */
function staleTombstones(group: Group, entries: readonly TopicPartition[]): KeyedRecord[] {
  return tombstones(
    group,
    entries.filter((entry) => !group.pendingOffsets.has(entry)),
  );
}

/** The transaction coordinator's troubles must not send the client looking for another group coordinator. */
function toCommitError(verificationError: number): number {
  if (verificationError === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH;
  return isRetriable(verificationError) ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS : verificationError;
}
