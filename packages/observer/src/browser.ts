// The part that needs no Node, for the dashboard's page.
export type { AwaitedBrokers } from './health/awaited-brokers.ts';
export * from './health/cluster-condition.ts';
export * from './health/conditions.ts';
export type * from './load/figures.ts';
