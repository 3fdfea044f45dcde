export type { ClientSecurity } from './broker-clients.ts';
export { type Dashboard, type DashboardOptions, startDashboard } from './dashboard.ts';
export { Load, type LoadOptions } from './load/load.ts';
export type * from './messages.ts';
export { FailoverObserver } from './timeline/failover-observer.ts';
