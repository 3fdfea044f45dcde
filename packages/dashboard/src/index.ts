export { type Dashboard, type DashboardOptions, startDashboard } from './dashboard.ts';
export type * from './messages.ts';
export { FailoverObserver } from './timeline/failover-observer.ts';
