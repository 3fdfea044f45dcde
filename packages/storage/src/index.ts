export * from './config.ts';
export type * from './log.ts';
export * from './log-manager.ts';
