// The global timers may be a test framework's fakes.
import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import type { Finding } from '@odradek/observer';
import { ClusterTimeoutError } from './failure.ts';

const MIN_POLL_INTERVAL_MS = 5;
const MAX_POLL_INTERVAL_MS = 50;
const MAX_PROBLEMS_SHOWN = 10;

/** Resolves with undefined if `work` takes longer. The work itself is not stopped. */
export function unlessSlow<T>(timeoutMs: number, work: Promise<T>): Promise<{ value: T } | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), timeoutMs);
    void work.then((value) => resolve({ value }), reject).finally(() => clearTimeout(timer));
  });
}

export async function within<T>(timeoutMs: number, what: string, work: Promise<T>): Promise<T> {
  const outcome = await unlessSlow(timeoutMs, work);
  if (!outcome) throw new ClusterTimeoutError(`${what} timed out after ${timeoutMs} ms.`);
  return outcome.value;
}

/** Looks until it finds, often at first. On timeout the error lists the last look's problems. */
export async function waitFor<T>(
  what: string,
  timeoutMs: number,
  look: () => Promise<Finding<T>>,
): Promise<T> {
  const startedAtMs = performance.now();
  for (;;) {
    const finding = await look();
    if ('value' in finding) return finding.value;
    const elapsedMs = performance.now() - startedAtMs;
    if (elapsedMs >= timeoutMs) {
      const shown = finding.problems.slice(0, MAX_PROBLEMS_SHOWN).join('; ');
      const more = finding.problems.length > MAX_PROBLEMS_SHOWN ? '; and more' : '';
      throw new ClusterTimeoutError(`Waited ${timeoutMs} ms for ${what}: ${shown}${more}.`);
    }
    const intervalMs = Math.min(Math.max(elapsedMs / 20, MIN_POLL_INTERVAL_MS), MAX_POLL_INTERVAL_MS);
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
  }
}

/** Runs steps one after another, whether or not the earlier ones fail. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(step: () => Promise<T>): Promise<T> {
    const outcome = this.#last.then(step);
    this.#last = outcome.catch(() => undefined);
    return outcome;
  }
}
