export * from './config.ts';
export type * from './log.ts';
