import assert from 'node:assert/strict';
import type { IsrChange, PartitionState } from '@odradek/metadata';
import type { Log } from '@odradek/storage';
import type { ReplicationContext } from '../context.ts';
import { followersToAdd, followersToRemove, type LeaderView } from './isr-decisions.ts';
import { RemoteReplica } from './remote-replica.ts';

type StoredIsr = Pick<PartitionState, 'isr' | 'partitionEpoch'>;

/** The state of a leader in one leader epoch: the ISR, the change that it has asked for, and its followers. */
export class Leadership implements LeaderView {
  readonly leaderEpoch: number;
  /** Nothing at or beyond it was committed in an earlier epoch. */
  epochStartOffset: number;
  /** The log end when this broker took over from another. Until then the true high watermark may be higher. */
  readonly takeoverOffset: number;
  log: Log;
  isr: readonly number[];
  maximalIsr: readonly number[];
  minIsr = 1;
  followers: readonly RemoteReplica[] = [];
  /** At most one at a time. It stays until its outcome is certain. */
  proposal: IsrChange | undefined;
  readonly #context: ReplicationContext;
  #partitionEpoch: number;

  constructor(
    context: ReplicationContext,
    log: Log,
    state: PartitionState,
    previous: Leadership | undefined,
  ) {
    this.#context = context;
    this.log = log;
    this.leaderEpoch = state.leaderEpoch;
    this.epochStartOffset = log.logEndOffset;
    const isContinued = previous?.leaderEpoch === state.leaderEpoch - 1;
    this.takeoverOffset = isContinued ? previous.takeoverOffset : log.logEndOffset;
    this.isr = this.maximalIsr = state.isr;
    this.#partitionEpoch = state.partitionEpoch;
    this.setReplicas(state.replicas);
    const nowMs = context.platform.clock.monotonicMs();
    for (const follower of this.followers) {
      if (state.isr.includes(follower.brokerId)) follower.caughtUpAtMs = nowMs;
    }
  }

  get maxLagMs(): number {
    return this.#context.settings.replicaLagTimeMaxMs;
  }

  /** The lowest log start among the live replicas. */
  get lowWatermark(): number {
    const live = this.followers.filter(({ brokerId }) => this.#context.metadataCache.broker(brokerId));
    return Math.min(this.log.logStartOffset, ...live.map((follower) => follower.logStartOffset));
  }

  follower(brokerId: number): RemoteReplica | undefined {
    return this.followers.find((follower) => follower.brokerId === brokerId);
  }

  setReplicas(replicas: readonly number[]): void {
    this.followers = replicas
      .filter((id) => id !== this.#context.brokerId)
      .map((id) => this.follower(id) ?? new RemoteReplica(this.#context, id));
  }

  /** From a push or from the controller's answer, whichever comes first. A newer state voids the proposal. */
  adoptIsr({ isr, partitionEpoch }: StoredIsr): void {
    if (partitionEpoch <= this.#partitionEpoch) return;
    if (this.proposal) this.#countChange(this.proposal, isr);
    const nowMs = this.#context.platform.clock.monotonicMs();
    for (const follower of this.followers) {
      // A new member gets a whole lag period, or it could be dropped at the very next check.
      if (!this.isr.includes(follower.brokerId) && isr.includes(follower.brokerId)) {
        follower.caughtUpAtMs = nowMs;
      }
    }
    this.isr = isr;
    this.#partitionEpoch = partitionEpoch;
    this.withdrawProposal();
  }

  withdrawProposal(): void {
    this.proposal = undefined;
    this.maximalIsr = this.isr;
  }

  proposeExpansion(nowMs: number): IsrChange | undefined {
    if (this.proposal || this.isr.length > this.followers.length) return undefined;
    const added = followersToAdd(this, nowMs);
    if (added.length === 0) return undefined;
    this.maximalIsr = [...this.isr, ...added];
    return this.#propose(this.maximalIsr);
  }

  proposeShrink(nowMs: number): IsrChange | undefined {
    const removed = this.proposal ? [] : followersToRemove(this, nowMs);
    return removed.length === 0 ? undefined : this.#propose(this.isr.filter((id) => !removed.includes(id)));
  }

  /**
   * Those who left an ISR that is now this broker alone stay last known members, until it says that it has synced
   * all that they may have helped to commit. It says so by proposing the ISR that it has.
   */
  proposeSoleReplica({ lastKnownMembers, partitionEpoch }: PartitionState): IsrChange | undefined {
    if (lastKnownMembers.length === 0 || this.isr.length > 1 || this.minIsr > 1) return undefined;
    if (this.proposal || partitionEpoch !== this.#partitionEpoch) return undefined;
    const isSynced = this.log.writtenEndOffset >= Math.max(this.log.highWatermark, this.epochStartOffset);
    return isSynced ? this.#propose(this.isr) : undefined;
  }

  #propose(isr: readonly number[]): IsrChange {
    assert(!this.proposal, 'One ISR change is in flight at a time');
    assert(
      isr.every((id) => this.maximalIsr.includes(id)),
      'The high watermark waits for all who are proposed',
    );
    this.proposal = {
      topicId: this.log.topicId,
      partition: this.log.partition,
      leaderEpoch: this.leaderEpoch,
      partitionEpoch: this.#partitionEpoch,
      isr: isr.map((brokerId) => ({
        brokerId,
        brokerEpoch: (this.follower(brokerId) ?? this.#context).brokerEpoch,
      })),
    };
    return this.proposal;
  }

  #countChange(proposal: IsrChange, isr: readonly number[]): void {
    if (isr.length !== proposal.isr.length) return;
    if (isr.length > this.isr.length) this.#context.counters.isrExpands++;
    if (isr.length < this.isr.length) this.#context.counters.isrShrinks++;
  }
}
