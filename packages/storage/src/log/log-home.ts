import type { Clock, Logger } from '@odradek/platform';
import type { LogManagerSettings } from '../config.ts';
import type { Inflater } from '../inflater/inflater.ts';
import type { PartitionLog } from './partition-log.ts';
import type { ReadGate } from './read-gate.ts';
import type { TailCache } from './tail-cache.ts';

/** What a log needs of the directory that it lives in. */
export interface LogHome {
  readonly path: string;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly settings: LogManagerSettings;
  readonly tailCache: TailCache;
  readonly inflater: Inflater;
  readonly readGate: ReadGate;
  /** Takes the directory offline for a DiskError, and returns the error to throw in its place. */
  readonly translateError: (error: unknown) => unknown;
  noteWritten(log: PartitionLog, sizeBytes: number): void;
  flushSoon(log: PartitionLog): void;
  noteDamageChanged(log: PartitionLog): void;
  noteMarksChanged(log: PartitionLog): void;
  /** Resolves when all the marks noted so far are durable. */
  checkpoint(): Promise<void>;
}
