// The part that needs no Node, for the dashboard's page.
export * from './health/conditions.ts';
export type * from './load/figures.ts';
