import type { Stage } from '../stage.ts';

export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export const RECORD_BYTES = 500;

/** One run of a client. What it leaves unsaid is the client's default, with acks=all and idempotence. */
export interface Load {
  readonly topic: string;
  /** Of records, or of whatever else the client repeats. */
  readonly count: number;
  /** `RECORD_BYTES` by default. */
  readonly recordBytes?: number;
  readonly codec?: (typeof CODECS)[number];
}

/** Runs a third-party client, which fails unless it got through the count. Resolves with the seconds that it took. */
export type Client = (stage: Stage, load: Load) => Promise<number>;

export function megabytes({ count, recordBytes = RECORD_BYTES }: Omit<Load, 'topic'>): number {
  return (count * recordBytes) / 1e6;
}

export function propertyPairs(properties: Readonly<Record<string, string | number>>): string[] {
  return Object.entries(properties).map(([key, value]) => `${key}=${value}`);
}
