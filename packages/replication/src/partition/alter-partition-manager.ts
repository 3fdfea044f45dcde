import {
  AlterPartition,
  type ControllerChannel,
  type IsrChange,
  type IsrChangeResult,
} from '@odradek/metadata';
import { messageOf, sleep, type Timer } from '@odradek/platform';
import { ErrorCode, errorName } from '@odradek/protocol';
import type { ReplicationContext } from '../context.ts';
import { isSettled } from './isr-decisions.ts';
import type { IsrManager, Partition } from './partition.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const RETRY_DELAY_MS = 50;
const MAX_CHANGES_PER_REQUEST = 5000;

type Submission = readonly [Partition, IsrChange];

/** What a leader does with a proposal that failed. It may let go only if the change is certainly not stored. */
export function reactionTo(errorCode: number): 'withdraw' | 'await-push' | 'retry' {
  switch (errorCode) {
    case ErrorCode.INELIGIBLE_REPLICA:
    case ErrorCode.OPERATION_NOT_ATTEMPTED:
      return 'withdraw';
    case ErrorCode.FENCED_LEADER_EPOCH:
    case ErrorCode.INVALID_UPDATE_VERSION:
    case ErrorCode.INVALID_REQUEST:
      return 'await-push';
    // An unknown partition too: a deposed controller knows none that came after it, and then no push will come.
    default:
      return 'retry';
  }
}

const isCurrent = ([partition, change]: Submission): boolean => partition.leadership?.proposal === change;

/**
 * Looks for lagging followers, and takes the ISR changes of all partitions to the controller (KIP-497).
 * One request is in flight at a time, and what arises meanwhile forms the next.
 */
export class AlterPartitionManager implements IsrManager {
  readonly #context: ReplicationContext;
  readonly #controller: ControllerChannel;
  readonly #unsettled = new Set<Partition>();
  readonly #unsent = new Map<Partition, IsrChange>();
  readonly #heldBack = new Set<Partition>();
  #checkTimer: Timer | undefined;
  #isSending = false;

  constructor(context: ReplicationContext, controller: ControllerChannel) {
    this.#context = context;
    this.#controller = controller;
  }

  watch(partition: Partition): void {
    this.#unsettled.add(partition);
    this.#scheduleCheck();
  }

  submit(partition: Partition, change: IsrChange): void {
    this.#unsent.set(partition, change);
    if (this.#isSending) return;
    this.#isSending = true;
    this.#context.platform.clock.defer(() => void this.#sendAll());
  }

  isHeldBack(partition: Partition): boolean {
    return this.#heldBack.size > 0 && this.#heldBack.has(partition);
  }

  /** Call it after every partition has resigned. */
  close(): void {
    this.#checkTimer?.cancel();
  }

  #scheduleCheck(): void {
    const { platform, settings } = this.#context;
    this.#checkTimer ??= platform.clock.schedule(settings.replicaLagTimeMaxMs / 2, () =>
      // Fetches that arrived while this thread was busy are read first.
      platform.clock.defer(() => this.#shrinkIsrs()),
    );
  }

  #shrinkIsrs(): void {
    const nowMs = this.#context.platform.clock.monotonicMs();
    for (const partition of this.#unsettled) {
      const { leadership } = partition;
      if (!leadership || isSettled(leadership)) {
        this.#unsettled.delete(partition);
        continue;
      }
      const change = leadership.proposeShrink(nowMs);
      if (change) this.submit(partition, change);
      partition.advance(nowMs);
    }
    this.#checkTimer = undefined;
    if (this.#unsettled.size > 0) this.#scheduleCheck();
  }

  async #sendAll(): Promise<void> {
    while (this.#unsent.size > 0) {
      const taken = [...this.#unsent].slice(0, MAX_CHANGES_PER_REQUEST);
      for (const [partition] of taken) this.#unsent.delete(partition);
      const submissions = taken.filter(isCurrent);
      if (submissions.length === 0) continue;
      const results = await this.#request(submissions.map(([, change]) => change));
      const retries = submissions.filter(
        ([partition, change], index) =>
          isCurrent([partition, change]) && !this.#settle(partition, results[index]),
      );
      for (const [partition, change] of retries) this.#unsent.set(partition, change);
      if (retries.length > 0 || this.#heldBack.size > 0) await this.#backOff();
    }
    this.#isSending = false;
  }

  /** Empty if the outcome is unknown. */
  async #request(changes: readonly IsrChange[]): Promise<readonly IsrChangeResult[]> {
    const { brokerId, brokerEpoch, platform } = this.#context;
    try {
      return await this.#controller.request(
        AlterPartition,
        { brokerId, brokerEpoch, changes },
        REQUEST_TIMEOUT_MS,
      );
    } catch (error) {
      platform.logger.warn(`Could not send ${changes.length} ISR changes: ${messageOf(error)}`);
      return [];
    }
  }

  /** Returns false if the change must be sent again. */
  #settle(partition: Partition, result: IsrChangeResult | undefined): boolean {
    if (!result) return false;
    const { logger } = this.#context.platform;
    const leadership = partition.requireLeadership();
    if (result.errorCode === ErrorCode.NONE) {
      const level = result.isr.length < leadership.isr.length ? 'warn' : 'debug';
      logger[level](
        `The ISR of ${partition.name} goes from [${leadership.isr.join()}] to [${result.isr.join()}]`,
      );
      leadership.adoptIsr(result);
    } else {
      logger.debug(`The ISR change of ${partition.name} failed: ${errorName(result.errorCode)}`);
      const reaction = reactionTo(result.errorCode);
      if (reaction !== 'withdraw') return reaction === 'await-push';
      this.#heldBack.add(partition);
    }
    leadership.withdrawProposal();
    this.watch(partition);
    partition.advance();
    return true;
  }

  async #backOff(): Promise<void> {
    await sleep(this.#context.platform.clock, RETRY_DELAY_MS);
    const released = [...this.#heldBack];
    this.#heldBack.clear();
    for (const partition of released) partition.advance();
  }
}
