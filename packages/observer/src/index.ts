export * from './broker-state.ts';
export * from './browser.ts';
export * from './clients.ts';
export { describeFailure } from './describe-failure.ts';
export { awaitedBrokers } from './health/awaited-brokers.ts';
export * from './health/problems.ts';
export { sumCounts } from './load/ledger.ts';
export { Load, LOAD_TOPIC } from './load/load.ts';
export * from './time.ts';
