export * from './config.ts';
export { describeRange, describeRanges, rangeAt, withRange } from './damage.ts';
export { findStoredBrokerId } from './directory/inspection.ts';
export { findStoredLog } from './directory/stored-log.ts';
export type * from './log.ts';
export * from './log-manager.ts';
export type { ProducedBatch } from './inflater/inflater.ts';
export { runInflaterThread } from './inflater/run-inflater-thread.ts';
