import type { ClusterImage } from '@odradek/metadata';
import type { GroupRecord } from './records.ts';
import type { GroupSettings } from './settings.ts';

/** All that a transition knows of the world. It does no I/O, reads no clock and calls nobody back. */
export interface Context {
  readonly groupId: string;
  /** Monotonic, for deadlines. */
  readonly nowMs: number;
  /** Wall time, for records. */
  readonly timestampMs: number;
  readonly settings: GroupSettings;
  readonly image: ClusterImage;
  readonly newUuid: () => string;
  /** Above zero. If the request is held, a later transition answers it under this id. */
  readonly requestId: number;
}

/** The answer to a request that is held. */
type Reply = Readonly<{ requestId: number; reply: object }>;

/** What a transition returns. Only the replay of its records changes what would survive this broker. */
export interface Outcome<Response> {
  readonly records: readonly GroupRecord[];
  readonly response: Response;
  readonly replies?: readonly Reply[];
  /** Sentences for the broker's log. */
  readonly events?: readonly string[];
}

/** The context of a transition, and as much of its outcome as is decided. */
export interface Step extends Context {
  readonly records: GroupRecord[];
  readonly replies: Reply[];
  readonly events: string[];
}

export function beginStep(context: Context): Step {
  return { ...context, records: [], replies: [], events: [] };
}
