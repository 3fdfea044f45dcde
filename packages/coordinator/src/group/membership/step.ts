import type { GroupSettings } from '../settings.ts';
import type { StoredGroup } from './stored-group.ts';

/**
 * One transition of one group. Transitions do no I/O and read no clock: they take the time from here, and
 * leave here what the shard must write or log afterwards.
 */
export interface Step {
  /** Monotonic, for deadlines. */
  readonly nowMs: number;
  /** Wall time, for records. */
  readonly timestampMs: number;
  readonly settings: GroupSettings;
  readonly newUuid: () => string;
  /** Membership to append to the log. It comes back through `replayStoredGroup` or `abandonAssignment`. */
  toStore?: StoredGroup;
  /** Sentences for the broker's log. */
  readonly events: string[];
}
