import assert from 'node:assert/strict';
import { effectiveMinIsr, type IsrChange, type PartitionState } from '@odradek/metadata';
import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import type { Admission, AppendResult, Log, OffsetRange, VerificationGuard } from '@odradek/storage';
import type { ReplicationContext } from '../context.ts';
import type { SlotPosition } from '../peer-messages.ts';
import { DelayedOperation, type Milestone, type OffsetWaiter, OffsetWaiters } from './delayed-operation.ts';
import type { HostedTopic } from './hosted-topic.ts';
import { nextHighWatermark } from './isr-decisions.ts';
import { Leadership } from './leadership.ts';
import type { FollowerLink } from './remote-replica.ts';

export const ACKS_ALL = -1;

/** It holds for one leader epoch: between two, the log may lose what the guard rests on. */
export interface TransactionGuard extends VerificationGuard {
  readonly leaderEpoch: number;
}

/**
 * How the repair of a damaged log stands. It is `waiting` while a replica that may have the records is out of
 * reach, and they are `lost` once every other replica has said that it lacks them.
 */
export type RepairState = 'copying' | 'waiting' | 'lost' | 'no-room';

export type PartitionEvent =
  'appended' | 'committed' | 'log-start-moved' | 'leadership-changed' | 'dismissed';

export interface PartitionWatcher {
  /** Called in the middle of the change: it may only take note. */
  onPartitionEvent(event: PartitionEvent): void;
}

/** Carries a leader's ISR changes to the controller. */
export interface IsrManager {
  /** The partition has followers that may fall behind or catch up. */
  watch(partition: Partition): void;
  submit(partition: Partition, change: IsrChange): void;
  /** The controller has just turned an expansion down. */
  isHeldBack(partition: Partition): boolean;
}

/** This broker's replica of a partition. As leader it takes appends and moves the high watermark. */
export class Partition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly hostedTopic: HostedTopic;
  /** As last pushed. A leader may know a newer ISR: see `leadership`. */
  state: PartitionState;
  /** The copy that is being made to move or to repair the log. */
  futureLog: Log | undefined;
  /** Set while that copy takes its last steps. A follower asks for no records until it resolves. */
  moveEnding: Promise<void> | undefined;
  repairState: RepairState = 'copying';
  /** What an operator has given up. The repair leaves these offsets empty, unless a replica has them after all. */
  acceptedLosses: readonly OffsetRange[] = [];
  /** The part of that which the copy has left empty so far. */
  givenUpRanges: readonly OffsetRange[] = [];
  /** On a follower, as last heard. It may lie beyond this log's end. */
  leaderHighWatermark = -1;
  isLeaderThrottled = false;
  isFollowerThrottled = false;
  readonly #context: ReplicationContext;
  readonly #isrManager: IsrManager;
  #log: Log;
  #leadership: Leadership | undefined;
  // Most partitions are idle, so these are made on first use.
  #watchers: Set<PartitionWatcher> | undefined;
  #waiters: Record<Milestone, OffsetWaiters> | undefined;

  constructor(
    context: ReplicationContext,
    isrManager: IsrManager,
    hostedTopic: HostedTopic,
    log: Log,
    state: PartitionState,
  ) {
    this.#context = context;
    this.#isrManager = isrManager;
    this.#log = log;
    this.hostedTopic = hostedTopic;
    this.topic = hostedTopic.name;
    this.topicId = hostedTopic.id;
    this.partition = state.partition;
    this.state = state;
    this.#adoptLog(log);
  }

  get name(): string {
    return `${this.topic}-${this.partition}`;
  }

  /** Do not keep it: a move between directories replaces it. */
  get log(): Log {
    return this.#log;
  }

  get leaderEpoch(): number {
    return this.state.leaderEpoch;
  }

  get highWatermark(): number {
    return this.#log.highWatermark;
  }

  /** Undefined unless this broker leads. Each leader epoch has its own. */
  get leadership(): Leadership | undefined {
    return this.#leadership;
  }

  configure(): void {
    const { logConfig, throttledLeaders, throttledFollowers } = this.hostedTopic;
    this.#log.configure(logConfig);
    this.futureLog?.configure(logConfig);
    this.isLeaderThrottled = throttledLeaders(this.partition, this.#context.brokerId);
    this.isFollowerThrottled = throttledFollowers(this.partition, this.#context.brokerId);
  }

  /** Takes up the leader epoch of `state`. Requests that wait carry over, as the log has lost nothing. */
  makeLeader(): void {
    assert(this.state.leader === this.#context.brokerId, 'Only the controller makes a leader');
    this.#log.assignEpoch(this.leaderEpoch);
    this.#leadership = new Leadership(this.#context, this.#log, this.state, this.#leadership);
    this.#emit('leadership-changed');
    this.refreshLeadership();
  }

  /** Follows a push that left the leader epoch alone: the ISR, min.insync.replicas or the live brokers changed. */
  refreshLeadership(): void {
    const leadership = this.#leadership;
    const topic = this.#context.metadataCache.topicById(this.topicId);
    if (!leadership || !topic) return;
    leadership.setReplicas(this.state.replicas);
    leadership.adoptIsr(this.state);
    leadership.minIsr = effectiveMinIsr(this.#context.metadataCache, topic, this.state);
    this.#isrManager.watch(this);
    this.advance();
  }

  /** A follower's own high watermark stops at the end of its log. */
  followHighWatermark(leaderHighWatermark: number): void {
    const before = this.#log.highWatermark;
    this.#log.highWatermark = this.leaderHighWatermark = leaderHighWatermark;
    if (this.#log.highWatermark > before) this.#emit('committed');
  }

  /** Stops leading, if it does, and ends every request that waits here. */
  resign(errorCode: number = ErrorCode.NOT_LEADER_OR_FOLLOWER): void {
    this.#leadership = undefined;
    this.#log.isSoleReplica = false;
    this.acceptedLosses = [];
    this.dismissRequests(errorCode, 'leadership-changed');
  }

  /** Ends the writes that wait here, and has the fetches that wait ask for the partition again. */
  dismissRequests(errorCode: number, event: PartitionEvent = 'dismissed'): void {
    for (const waiters of Object.values(this.#waiters ?? {})) waiters.settleUpTo(Infinity, errorCode);
    this.#emit(event);
  }

  /** Switches to the finished copy. */
  replaceLog(log: Log): void {
    this.futureLog = undefined;
    this.repairState = 'copying';
    this.givenUpRanges = [];
    this.acceptedLosses = [];
    this.#adoptLog(log);
    if (!this.#leadership) return;
    this.#leadership.log = log;
    this.advance();
  }

  /** Throws KafkaError. Nothing is acknowledged yet: wait for a milestone. */
  append(batch: Buffer, acks: number, guard?: TransactionGuard, admission?: Admission): AppendResult {
    const leadership = this.#requireWritable(acks, guard);
    const result = this.#log.appendAsLeader(batch, leadership.leaderEpoch, { guard, admission });
    return this.#noteAppend(leadership, result, batch.length);
  }

  /** Like `append` with acks=all, for a transactional batch that a coordinator writes in a producer's name. */
  appendAsCoordinator(batch: Buffer, guard: TransactionGuard | undefined): AppendResult {
    const leadership = this.#requireWritable(ACKS_ALL, guard);
    const result = this.#log.appendAsLeader(batch, leadership.leaderEpoch, {
      guard,
      isFromCoordinator: true,
    });
    return this.#noteAppend(leadership, result, batch.length);
  }

  /** Like `append` with acks=all. Throws too if the marker's producer or coordinator has been replaced. */
  appendMarker(marker: TransactionMarker): AppendResult {
    const leadership = this.#requireWritable(ACKS_ALL, undefined);
    return this.#noteAppend(leadership, this.#log.appendMarker(marker, leadership.leaderEpoch), 0);
  }

  /**
   * Call before asking the coordinator whether the partition is in the producer's transaction, and give the guard
   * to the append. Undefined if that transaction is open here already, and there is no need to ask.
   */
  guardTransaction(producerId: number, producerEpoch: number, sequence = -1): TransactionGuard | undefined {
    const { leaderEpoch } = this.requireLeadership();
    const guard = this.#log.guardTransaction(producerId, producerEpoch, sequence);
    return guard && { leaderEpoch, ...guard };
  }

  /** Resolves with NONE once the high watermark has reached `endOffset`, or else with Kafka's error code. */
  async awaitCommitted(endOffset: number, timeoutMs: number): Promise<number> {
    const operation = new DelayedOperation(this.#context.platform.clock);
    let outcome: number = ErrorCode.NONE;
    operation.add(this, 'committed', endOffset, (errorCode) => (outcome = errorCode));
    await operation.complete(timeoutMs, undefined);
    return outcome;
  }

  /** Moves the log start. Throws KafkaError. */
  deleteRecordsBefore(offset: number): void {
    this.requireLeadership();
    if (!this.hostedTopic.logConfig.cleanupPolicy.includes('delete')) {
      throw new KafkaError(
        ErrorCode.POLICY_VIOLATION,
        `The cleanup policy of ${this.topic} forbids deletion`,
      );
    }
    if (offset < 0) throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE, `Offset ${offset} is negative`);
    this.#log.advanceLogStartOffset(offset);
    this.#emit('log-start-moved');
  }

  /** Gives up the damaged offsets, and returns them. Throws KafkaError while a repair may still succeed. */
  acceptLoss(): readonly OffsetRange[] {
    this.requireLeadership();
    const { damagedRanges } = this.#log;
    if (damagedRanges.length > 0 && (this.repairState === 'copying' || this.repairState === 'no-room')) {
      const state = this.repairState === 'copying' ? 'is under way' : 'waits for room on its disk';
      throw new KafkaError(ErrorCode.INVALID_REQUEST, `The repair of ${this.name} ${state}`);
    }
    return (this.acceptedLosses = damagedRanges);
  }

  /**
   * No other replica has reached this damaged offset, so where a commit takes two it was never committed. A
   * follower may then join the ISR without it, take over, and have it truncated. Returns whether that is so.
   */
  giveUpUnreplicatedTail(offset: number): boolean {
    const leadership = this.#leadership;
    if (!leadership || leadership.minIsr < 2 || offset < this.highWatermark) return false;
    leadership.epochStartOffset = Math.min(leadership.epochStartOffset, offset);
    this.advance();
    return true;
  }

  /** Clients give up on a corrupt record. While it may yet be had, they get an error that they retry. */
  errorForReader(errorCode: number): number {
    const isPassing =
      errorCode === ErrorCode.CORRUPT_MESSAGE && !(this.#leadership && this.repairState === 'lost');
    return isPassing ? ErrorCode.KAFKA_STORAGE_ERROR : errorCode;
  }

  /** The position has been checked against the log: a diverged follower makes no progress. */
  recordFollowerFetch(link: FollowerLink, position: SlotPosition): void {
    this.#leadership?.follower(link.session.brokerId)?.recordFetch(link, position, this.#log.logEndOffset);
    this.advance(link.session.fetchedAtMs);
  }

  /** Does all that the leader's knowledge now allows: expands the ISR, commits, and answers those who wait. */
  advance(nowMs = this.#context.platform.clock.monotonicMs()): void {
    const leadership = this.#leadership;
    if (!leadership) return;
    this.#log.isSoleReplica = leadership.isr.length === 1;
    const proposal = this.#isrManager.isHeldBack(this)
      ? undefined
      : (leadership.proposeExpansion(nowMs) ?? leadership.proposeSoleReplica(this.state));
    if (proposal) this.#isrManager.submit(this, proposal);
    const highWatermark = nextHighWatermark(leadership, nowMs);
    const hasRisen = highWatermark > this.#log.highWatermark;
    if (hasRisen) {
      assert(highWatermark <= this.#log.writtenEndOffset, 'Nothing is committed before it is written');
      this.#log.highWatermark = highWatermark;
    }
    this.#settleWaiters(leadership);
    if (hasRisen) this.#emit('committed');
  }

  requireLeadership(): Leadership {
    if (this.#leadership) return this.#leadership;
    throw new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, `This broker does not lead ${this.name}`);
  }

  addWaiter(milestone: Milestone, waiter: OffsetWaiter): void {
    if (!this.#leadership) {
      waiter.settle(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      return;
    }
    this.#waiters ??= {
      written: new OffsetWaiters(),
      committed: new OffsetWaiters(),
      deleted: new OffsetWaiters(),
    };
    this.#waiters[milestone].add(waiter);
    this.#settleWaiters(this.#leadership);
  }

  removeWaiter(milestone: Milestone, waiter: OffsetWaiter): void {
    this.#waiters?.[milestone].remove(waiter);
  }

  watch(watcher: PartitionWatcher): void {
    (this.#watchers ??= new Set()).add(watcher);
  }

  unwatch(watcher: PartitionWatcher): void {
    this.#watchers?.delete(watcher);
  }

  #requireWritable(acks: number, guard: TransactionGuard | undefined): Leadership {
    const leadership = this.requireLeadership();
    if (guard && guard.leaderEpoch !== leadership.leaderEpoch) {
      const message = `The leader epoch of ${this.name} changed while the transaction was being verified`;
      throw new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, message);
    }
    if (acks === ACKS_ALL && leadership.isr.length < leadership.minIsr) {
      throw new KafkaError(
        ErrorCode.NOT_ENOUGH_REPLICAS,
        `The ISR of ${this.name} is [${leadership.isr.join(',')}], and min.insync.replicas is ${leadership.minIsr}`,
      );
    }
    return leadership;
  }

  #noteAppend(leadership: Leadership, result: AppendResult, sizeBytes: number): AppendResult {
    if (result.duplicate) return result;
    assert(result.lastOffset + 1 === this.#log.logEndOffset, 'A leader appends at the end of its log');
    this.hostedTopic.bytesIn += sizeBytes;
    this.hostedTopic.messagesIn += result.lastOffset - result.baseOffset + 1;
    if (leadership.followers.length > 0) {
      for (const follower of leadership.followers) follower.recordLeaderAppend(result.baseOffset);
      this.#isrManager.watch(this);
      this.#emit('appended');
    }
    return result;
  }

  #adoptLog(log: Log): void {
    assert(log.topicId === this.topicId && log.partition === this.partition);
    this.#log = log;
    this.configure();
    log.onWritten(() => this.advance());
  }

  #settleWaiters(leadership: Leadership): void {
    if (!this.#waiters) return;
    const { written, committed, deleted } = this.#waiters;
    written.settleUpTo(this.#log.writtenEndOffset, ErrorCode.NONE);
    committed.settleUpTo(this.#log.highWatermark, ErrorCode.NONE);
    if (leadership.isr.length < leadership.minIsr) {
      committed.settleUpTo(Infinity, ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
    }
    if (!deleted.isEmpty) deleted.settleUpTo(leadership.lowWatermark, ErrorCode.NONE);
  }

  #emit(event: PartitionEvent): void {
    if (this.#watchers) for (const watcher of this.#watchers) watcher.onPartitionEvent(event);
  }
}
