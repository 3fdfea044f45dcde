import { expect, test } from 'vitest';
import { SessionLease } from './session-lease.ts';

const TIMEOUT_MS = 4000;

function openedAtZero() {
  const lease = new SessionLease();
  lease.onConnected(0, TIMEOUT_MS, true);
  return lease;
}

test('reads renew nothing', () => {
  const lease = openedAtZero();
  for (let nowMs = 400; nowMs < 10_000; nowMs += 400) lease.onAnswered('read', nowMs, nowMs + 1);
  expect(lease.endsAtMs).toBe(TIMEOUT_MS);
});

test('a write vouches only for what a follower has had time to report', () => {
  const lease = openedAtZero();
  lease.onAnswered('read', 500, 510);
  lease.onAnswered('read', 1000, 1010);
  lease.onAnswered('write', 2000, 2500);
  expect(lease.endsAtMs).toBe(500 + TIMEOUT_MS);
});

test('a resumed session counts once a write follows, and what an earlier connection heard never does', () => {
  const lease = openedAtZero();
  lease.onAnswered('read', 1000, 1001);
  lease.onConnected(3000, TIMEOUT_MS, false);
  expect(lease.endsAtMs).toBe(TIMEOUT_MS);
  lease.onAnswered('write', 3010, 3020);
  expect(lease.endsAtMs).toBe(3000 + TIMEOUT_MS);
});
