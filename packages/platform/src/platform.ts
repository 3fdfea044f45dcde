import type { Clock } from './clock.ts';
import type { Disk } from './disk.ts';
import type { Logger, LogThreshold } from './logger.ts';
import type { Metrics } from './metrics.ts';
import type { Network } from './network.ts';
import type { Random } from './random.ts';
import type { Threads } from './threads.ts';

/** What every thread has. */
export interface ThreadPlatform {
  readonly clock: Clock;
  readonly random: Random;
  readonly network: Network;
  readonly logger: Logger;
  /** Unlimited if absent. */
  readonly capacity?: Capacity;
}

/** What the process cannot go beyond. */
export interface Capacity {
  readonly heapBytes: number;
  readonly openFiles: number;
}

/** What a broker's main thread has. */
export interface Platform extends ThreadPlatform {
  readonly disk: Disk;
  readonly threads: Threads;
  readonly metrics: Metrics;
  /** Gives up all the memory behind these bytes. No view of it may be used again, or be in a write under way. */
  readonly freeMemory: (bytes: Uint8Array) => void;
  /** Absent if it cannot be changed. */
  readonly logThreshold?: LogThreshold;
}
