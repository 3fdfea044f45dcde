import { expect, it } from 'vitest';
import type { LogConfig } from '../config.ts';
import { commit, contents, NOW_MS, start } from '../test-support/fixture.ts';

const HOUR_MS = 3_600_000;
const MICROSECONDS = NOW_MS * 1000;

/** A log that took `timestamp` while it had no limit, between two sound records, and has `config` now. */
async function logThatTook(timestamp: number, config: Partial<LogConfig>) {
  const fixture = await start({ config: { timestampAfterMaxMs: Infinity, segmentMs: HOUR_MS } });
  const { disk, log } = fixture;
  const status = disk.status.bind(disk);
  disk.status = (path) => status(path) && { ...status(path), modifiedAtMs: NOW_MS };
  await commit(log, ['k=before']);
  await commit(log, ['k=ahead'], { timestamp });
  await commit(log, ['k=after']);
  log.configure({ ...fixture.config, retentionMs: 5000, timestampAfterMaxMs: HOUR_MS, ...config });
  return fixture;
}

it('counts the retention of a segment with microseconds from its last write', async () => {
  const { log, settle } = await logThatTook(MICROSECONDS, {});
  await settle(5000);
  expect(await contents(log)).toEqual(['k=before', 'k=ahead', 'k=after']);
  await commit(log, ['k=later'], { timestamp: NOW_MS + 5000 });
  await settle(1000);
  expect(await contents(log)).toEqual(['k=later']);
});

it.each([
  ['is less than a year ahead', NOW_MS + 1000 * HOUR_MS, {}],
  ['the topic allows', MICROSECONDS, { timestampAfterMaxMs: Number.MAX_SAFE_INTEGER }],
])('believes a timestamp that %s', async (_name, timestamp, config) => {
  const { log, settle } = await logThatTook(timestamp, config);
  await settle(5000);
  await settle(1000);
  expect(await contents(log)).toEqual(['k=ahead', 'k=after']);
});

it('compacts a segment with microseconds once the minimum lag has passed', async () => {
  const config = { cleanupPolicy: ['compact'], minCompactionLagMs: 5000 } as const;
  const { log, settle } = await logThatTook(MICROSECONDS, config);
  await settle(4000);
  expect(await contents(log)).toHaveLength(3);
  await settle(2000);
  expect(await contents(log)).toEqual(['k=after']);
});
