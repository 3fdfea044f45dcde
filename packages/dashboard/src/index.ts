export { type Dashboard, type DashboardOptions, startDashboard } from './dashboard.ts';
export type * from './coverage.ts';
export type * from './messages.ts';
export type * from './query-messages.ts';
export { FailoverObserver } from './timeline/failover-observer.ts';
