import { type Clock, type Logger, messageOf, type Random, type Timer } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { InternalLog } from '../runtime/internal-log.ts';
import type { GroupTable } from './group-table.ts';
import type { Group } from './group.ts';
import { nextDeadlineMs, passDeadlines } from './membership/deadlines.ts';
import type { Step } from './membership/step.ts';
import { abandonAssignment } from './membership/sync.ts';
import { groupRecord } from './records.ts';
import type { GroupSettings } from './settings.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;

export interface StepperOptions {
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly settings: GroupSettings;
  readonly onRebalanceCompleted: () => void;
}

/** Runs membership transitions, and does the I/O that they ask for: the write, the log lines, the next timer. */
export class GroupStepper {
  readonly #options: StepperOptions;
  readonly #groups: GroupTable;
  readonly #log: InternalLog;
  /** One for each group. Heartbeats move deadlines without touching it, so it may fire with nothing to do. */
  readonly #timers = new Map<string, Timer>();

  constructor(options: StepperOptions, groups: GroupTable, log: InternalLog) {
    this.#options = options;
    this.#groups = groups;
    this.#log = log;
  }

  /** `storeError` is NONE unless the transition asked for a write that the log refused. */
  run<T>(groupId: string, transition: (group: Group, step: Step) => T): { result: T; storeError: number } {
    const { clock, random, logger, settings } = this.#options;
    const group = this.#groups.open(groupId);
    const step: Step = {
      nowMs: clock.monotonicMs(),
      timestampMs: clock.nowMs(),
      settings,
      newUuid: () => dashedUuid(random),
      events: [],
    };
    const result = transition(group, step);
    const storeError = this.#store(group, step);
    for (const event of step.events) logger.info({ group: groupId }, event);
    this.watch(group);
    this.#groups.release(group);
    return { result, storeError };
  }

  /** Arranges for the group's next deadline to be acted on. */
  watch(group: Group): void {
    const { clock } = this.#options;
    this.#timers.get(group.id)?.cancel();
    this.#timers.delete(group.id);
    const deadlineMs = nextDeadlineMs(group);
    if (deadlineMs === Infinity) return;
    const delayMs = Math.min(Math.ceil(deadlineMs - clock.monotonicMs()), MAX_TIMER_MS);
    this.#timers.set(
      group.id,
      clock.schedule(Math.max(delayMs, 0), () => this.run(group.id, passDeadlines)),
    );
  }

  close(): void {
    for (const timer of this.#timers.values()) timer.cancel();
    this.#timers.clear();
  }

  #store(group: Group, step: Step): number {
    if (!step.toStore) return ErrorCode.NONE;
    const isAssignment = group.state === 'CompletingRebalance';
    try {
      this.#log.append([groupRecord(group.id, step.toStore)]);
      if (isAssignment) this.#options.onRebalanceCompleted();
      return ErrorCode.NONE;
    } catch (error) {
      this.#options.logger.warn(
        { group: group.id },
        `Cannot store generation ${group.generation}: ${messageOf(error)}`,
      );
      const isRetriable = error instanceof KafkaError && error.code !== ErrorCode.MESSAGE_TOO_LARGE;
      const errorCode = isRetriable ? error.code : ErrorCode.UNKNOWN_SERVER_ERROR;
      abandonAssignment(group, errorCode, step);
      return errorCode;
    }
  }
}

function dashedUuid(random: Random): string {
  return random
    .bytes(16)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
