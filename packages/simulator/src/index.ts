export { runSeed, type SeedResult } from './run-seed.ts';
export { formatTraceLine } from './world/trace.ts';
export { GroupHistory } from './checkers/group-history.ts';
export { RecordHistory, type SeenRecord } from './checkers/record-history.ts';
export { Violation } from './checkers/violation.ts';
