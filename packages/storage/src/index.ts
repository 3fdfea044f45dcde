export * from './config.ts';
export { describeRange } from './damage.ts';
export type * from './log.ts';
export * from './log-manager.ts';
export type { ProducedBatch } from './inflater/inflater.ts';
export { runInflaterThread } from './inflater/run-inflater-thread.ts';
