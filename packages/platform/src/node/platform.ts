import type { Platform, ThreadPlatform } from '../platform.ts';
import { nodeCapacity } from './capacity.ts';
import { nodeClock } from './clock.ts';
import { nodeDisk } from './disk.ts';
import { createNodeLogger, type LoggerOptions } from './logger.ts';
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

export function createNodePlatform(logger: LoggerOptions, threadScripts: ThreadScripts): Platform {
  return {
    ...createNodeThreadPlatform(logger),
    disk: nodeDisk,
    threads: createNodeThreads(threadScripts, logger),
    metrics: createNodeMetrics(),
  };
}
