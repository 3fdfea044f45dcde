import { vi } from 'vitest';

/** Retries `check` until it stops throwing, and returns its result. On timeout its last error fails the test. */
export function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  return vi.waitFor(check, { timeout: timeoutMs, interval: 25 });
}
