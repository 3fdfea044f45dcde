// The part of the messages that comes from the table of operations, which only a cluster from `odradek up` has.
import type { Coverage } from './coverage.ts';

/** The operations that the page may call by name. The table checks their input. */
export const FAULT_OPERATIONS = [
  'inject',
  'clearFaults',
  'cut',
  'addLatency',
  'heal',
  'failLogDirectory',
  'repairLogDirectories',
] as const;

export interface FaultChange {
  readonly operation: (typeof FAULT_OPERATIONS)[number];
  readonly input: Readonly<Record<string, unknown>>;
}

export interface FaultView {
  /** Such as "Fault 3" or "Link". */
  readonly name: string;
  readonly effect: string;
  readonly target: string;
  /** Of an aimed fault, such as "2 of 5". */
  readonly hits: string | null;
  /** Of an aimed fault. */
  readonly id: number | null;
  /** What ends it. */
  readonly undo: FaultChange;
}

export interface FaultsView {
  readonly count: number;
  /** The first 100. */
  readonly faults: readonly FaultView[];
}

export interface RequestFilter {
  readonly clientId?: string | undefined;
  readonly api?: string | undefined;
  readonly topic?: string | undefined;
  readonly group?: string | undefined;
  readonly broker?: number | undefined;
  readonly fault?: number | undefined;
  /** `work` leaves out idle polling. */
  readonly show: 'work' | 'all' | 'failed' | 'struck';
  readonly ownClients: boolean;
}

export interface RequestView {
  readonly key: string;
  readonly timeMs: number;
  /** Null while it is under way. */
  readonly durationMs: number | null;
  readonly brokerId: number;
  readonly clientId: string;
  readonly api: string;
  readonly version: number;
  /** The first few of the groups, transactions and partitions that it named, in words. */
  readonly subjects: readonly string[];
  readonly subjectCount: number;
  /** An error's name, or what came in place of an answer. Null if nothing went wrong. */
  readonly failure: string | null;
  readonly fault: { readonly id: number; readonly action: string } | null;
}

export interface TrafficCounts {
  readonly requests: number;
  readonly failures: number;
  /** Records. */
  readonly written: number;
  readonly read: number;
}

/** The requests that ended in the second before `atMs`. */
export interface TrafficSample extends TrafficCounts {
  readonly atMs: number;
}

/** Over the last minute. */
export interface ClientView extends TrafficCounts {
  readonly clientId: string;
  readonly lastFailure: string | null;
}

export interface TrafficView {
  readonly coverage: Coverage;
  /** The busiest 20, by name. */
  readonly clients: readonly ClientView[];
  /** A minute of the client that was asked for, or of all. */
  readonly samples: readonly TrafficSample[];
}

export interface TraceCalls {
  changeFaults: { request: FaultChange; result: null };
  /** The latest 100, newest first. */
  requests: {
    request: RequestFilter;
    result: { readonly coverage: Coverage; readonly requests: readonly RequestView[] };
  };
  traffic: { request: { readonly clientId?: string | undefined }; result: TrafficView };
}
