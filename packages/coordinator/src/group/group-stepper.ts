import { type Clock, deferred, type Logger, messageOf, type Random, type Timer } from '@odradek/platform';
import type { ClusterImage } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { InternalLog } from '../runtime/internal-log.ts';
import type { GroupCounts } from './group-metrics.ts';
import type { GroupTable } from './group-table.ts';
import type { Group } from './group.ts';
import { encodeRecords } from './records.ts';
import type { GroupSettings } from './settings.ts';
import type { Context, Outcome } from './transition.ts';
import { nextDeadlineMs, passDeadlines, settle } from './transitions.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;

export interface StepperOptions {
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly settings: GroupSettings;
  readonly metadataCache: ClusterImage;
  readonly counts: GroupCounts;
}

export type Transition<Response> = (group: Group, context: Context) => Outcome<Response>;

/** Runs membership transitions, and does the I/O for them: the write, the replies, the log lines, the next timer. */
export class GroupStepper {
  readonly #options: StepperOptions;
  readonly #groups: GroupTable;
  readonly #log: InternalLog;
  /** One for each group. Heartbeats move deadlines without touching it, so it may fire with nothing to do. */
  readonly #timers = new Map<string, { timer: Timer; deadlineMs: number }>();
  readonly #heldRequests = new Map<number, (reply: object) => void>();
  #lastRequestId = 0;
  #isClosed = false;

  constructor(options: StepperOptions, groups: GroupTable, log: InternalLog) {
    this.#options = options;
    this.#groups = groups;
    this.#log = log;
  }

  context(groupId: string): Context {
    const requestId = ++this.#lastRequestId;
    const { clock, random, settings, metadataCache: image } = this.#options;
    const newUuid = (): string => dashedUuid(random);
    return {
      groupId,
      nowMs: clock.monotonicMs(),
      timestampMs: clock.nowMs(),
      settings,
      image,
      newUuid,
      requestId,
    };
  }

  /** Returns the response, and an error code that is NONE unless the log refused the records. */
  run<R>(groupId: string, transition: Transition<R>, context = this.context(groupId)): [R, number] {
    if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    const group = this.#groups.open(groupId);
    try {
      const former = group.membership;
      const outcome = transition(group, context);
      const storeError = this.#store(group, outcome);
      this.#announce(groupId, storeError ? { ...outcome, events: [] } : outcome);
      const present = this.#groups.peek(groupId);
      if (outcome.records.length > 0) this.#announce(groupId, settle(present, former, storeError, context));
      this.#watch(present);
      return [outcome.response, storeError];
    } finally {
      this.#groups.release(group);
    }
  }

  /** Like `run`, and throws if the log refuses. */
  write<R>(groupId: string, transition: Transition<R>, context?: Context): R {
    const [response, storeError] = this.run(groupId, transition, context);
    if (storeError !== ErrorCode.NONE) throw new KafkaError(storeError);
    return response;
  }

  /** For a request that its transition may leave to a later one to answer. Throws if the log refuses. */
  async hold<R extends object>(groupId: string, transition: Transition<R | undefined>): Promise<R> {
    const context = this.context(groupId);
    const { promise, resolve } = deferred<object>();
    this.#heldRequests.set(context.requestId, resolve);
    try {
      return this.write(groupId, transition, context) ?? ((await promise) as R);
    } finally {
      this.#heldRequests.delete(context.requestId);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const reply of this.#heldRequests.values()) reply({ errorCode: ErrorCode.NOT_COORDINATOR });
    for (const { timer } of this.#timers.values()) timer.cancel();
  }

  /** Arranges for the group's next deadline to be acted on. */
  #watch(group: Group): void {
    const { clock } = this.#options;
    const deadlineMs = nextDeadlineMs(group);
    const running = this.#timers.get(group.id);
    if (running && running.deadlineMs <= deadlineMs && deadlineMs < Infinity) return;
    running?.timer.cancel();
    this.#timers.delete(group.id);
    if (deadlineMs === Infinity) return;
    const delayMs = Math.min(Math.ceil(deadlineMs - clock.monotonicMs()), MAX_TIMER_MS);
    const timer = clock.schedule(Math.max(delayMs, 0), () => {
      this.#timers.delete(group.id);
      this.run(group.id, passDeadlines);
    });
    this.#timers.set(group.id, { timer, deadlineMs });
  }

  #store({ id, membership }: Group, { records }: Outcome<unknown>): number {
    if (records.length === 0) return ErrorCode.NONE;
    const { counts } = this.#options;
    const isCompleting = membership.state === 'CompletingRebalance';
    try {
      this.#log.append(encodeRecords(id, records));
      if (isCompleting && records.some(({ kind, value }) => value && kind === 'classic'))
        counts.completedRebalances += 1;
      const present = this.#groups.peek(id).membership;
      if (present.type !== 'classic')
        counts.epochs[present.type] += records.filter(
          ({ kind, value }) => value && kind === present.kinds.groupEpoch,
        ).length;
      return ErrorCode.NONE;
    } catch (error) {
      this.#options.logger.warn({ group: id }, `Cannot store the membership: ${messageOf(error)}`);
      const isRetriable = error instanceof KafkaError && error.code !== ErrorCode.MESSAGE_TOO_LARGE;
      return isRetriable ? error.code : ErrorCode.UNKNOWN_SERVER_ERROR;
    }
  }

  #announce(groupId: string, { replies = [], events = [] }: Outcome<unknown>): void {
    for (const { requestId, reply } of replies) this.#heldRequests.get(requestId)?.(reply);
    for (const event of events) this.#options.logger.info({ group: groupId }, event);
  }
}

function dashedUuid(random: Random): string {
  return random
    .bytes(16)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
