// The public types of `check`. Like api.ts, this file ships as it is: see scripts/build.js.
import type { ClusterOptions, NewRecord } from './api.ts';

export type Guarantee = 'at-least-once' | 'exactly-once';

/** Where a record holds an id: its key, a header, or a field of its JSON value, such as `json:order.id`. */
export type IdPlace = 'key' | `header:${string}` | `json:${string}`;

export interface CheckOptions {
  /** The program and its arguments. It finds the cluster in KAFKA_BOOTSTRAP_SERVERS. */
  readonly command: readonly string[];
  /** The topic that it reads. Without one, it is judged as a producer alone. */
  readonly input?: string;
  /** The topic that it writes: one record for each that it reads. */
  readonly output: string;
  /** Where an output record holds its input's id. Default: `key`, or for a producer alone, all its contents. */
  readonly match?: IdPlace;
  /** Where an input record holds its id. Default: as `match`. */
  readonly inputId?: IdPlace;
  /** Default: `at-least-once`. */
  readonly expect?: Guarantee;
  /** The input, each record with an id of its own. Default: generated. */
  readonly records?: readonly (NewRecord | string | Uint8Array)[];
  /** Chooses the faults and their order. Default: a random one. */
  readonly seed?: number;
  /** Ends at the first finding, and leaves out the remaining faults. */
  readonly failFast?: boolean;
  /** For the whole check. Default: 60,000. */
  readonly timeoutMs?: number;
  readonly cluster?: ClusterOptions;
  readonly onProgress?: (message: string) => void;
  /** Gets each line that the application prints. */
  readonly onOutput?: (line: string) => void;
}

export interface CheckFinding {
  readonly kind: 'lost' | 'repeated' | 'out-of-order' | 'stuck' | 'crashing';
  /** How many records, or for `crashing`, how many exits. */
  readonly count: number;
  readonly summary: string;
  /** The id of the record whose story is told. */
  readonly record?: string;
  readonly story: readonly string[];
  /** Only where the trace proves one. */
  readonly cause?: string;
  readonly remedy: string;
}

export interface CheckResult {
  readonly verdict: 'pass' | 'fail' | 'undecided';
  /** Why the check ended before it had tried everything. Always given with `undecided`. */
  readonly reason?: string;
  readonly expect: Guarantee;
  readonly seed: number;
  readonly durationMs: number;
  /** How many were fed, or sent by a producer alone. */
  readonly recordCount: number;
  /** Those that struck, in order. */
  readonly faults: readonly string[];
  readonly findings: readonly CheckFinding[];
  /** The last lines that the application printed. */
  readonly output: readonly string[];
  /** All of this, as text for a person. */
  readonly report: string;
}
