export { runSeed, type SeedResult } from './run-seed.ts';
export { formatTraceLine } from './world/trace.ts';
