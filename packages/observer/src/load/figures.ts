export interface LoadCounts {
  readonly acknowledged: number;
  /** Acknowledged, and read back. */
  readonly read: number;
  /** Acknowledged, and missing from the log. */
  readonly lost: number;
  readonly duplicated: number;
}

/** A quarter of a second of the built-in load, ending at `atMs`. Latencies are null if nothing was acknowledged. */
export interface LoadSample {
  readonly atMs: number;
  readonly recordsPerSecond: number;
  readonly medianLatencyMs: number | null;
  readonly maxLatencyMs: number | null;
}
