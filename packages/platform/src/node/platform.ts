import type { Platform, ThreadPlatform } from '../platform.ts';
import { nodeCapacity } from './capacity.ts';
import { nodeClock } from './clock.ts';
import { nodeDisk } from './disk.ts';
import { freeMemory } from './free-memory.ts';
import { createNodeLogger, type LoggerOptions, newSharedLevel, thresholdIn } from './logger.ts';
import { createNodeMetrics } from './metrics.ts';
import { nodeNetwork } from './network.ts';
import { nodeRandom } from './random.ts';
import { createNodeThreads, type ThreadScripts } from './threads.ts';

export function createNodeThreadPlatform(logger: LoggerOptions): ThreadPlatform {
  return {
    clock: nodeClock,
    random: nodeRandom,
    network: nodeNetwork,
    logger: createNodeLogger(logger),
    capacity: nodeCapacity(),
  };
}

export function createNodePlatform(options: LoggerOptions, threadScripts: ThreadScripts): Platform {
  const logger = { ...options, sharedLevel: newSharedLevel(options.level) };
  return {
    ...createNodeThreadPlatform(logger),
    logThreshold: thresholdIn(logger.sharedLevel),
    disk: nodeDisk,
    threads: createNodeThreads(threadScripts, logger),
    metrics: createNodeMetrics(),
    freeMemory,
  };
}
