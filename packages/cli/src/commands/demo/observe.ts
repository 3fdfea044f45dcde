import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { BrokerState } from '@odradek/broker';
import type { Broker } from '@odradek/cluster';
import { readState } from '@odradek/observer';
import { nodeRandom, parseAddress, UserError } from '@odradek/platform';

/** Only there to end a demo that is stuck. No claim rests on it. */
export const PATIENCE_MS = 120_000;
const POLL_INTERVAL_MS = 20;
/** A secured broker shows its /state only for this. */
export const HTTP_TOKEN = nodeRandom.bytes(32).toString('hex');

/** Looks until it finds something. */
export async function until<T>(
  what: string,
  look: () => Promise<T | false | undefined> | T | false | undefined,
): Promise<T> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (performance.now() < deadlineMs) {
    const found = await look();
    if (found !== false && found !== undefined) return found;
    await setTimeout(POLL_INTERVAL_MS);
  }
  throw new UserError(`Waited ${PATIENCE_MS} ms for ${what}`);
}

export function stateOf({ id, httpAddress }: Broker): Promise<BrokerState> {
  const httpEndpoint = parseAddress(httpAddress) ?? null;
  return until(`the state of broker ${id}`, async () => {
    const state = await readState({ id, httpEndpoint }, undefined, { httpToken: HTTP_TOKEN });
    return typeof state !== 'string' && state;
  });
}

/** The latest match in the broker's log. */
export async function findInLog({ logFile }: Broker, pattern: RegExp): Promise<string | undefined> {
  return (await readFile(logFile, 'utf8')).match(new RegExp(pattern, 'g'))?.at(-1);
}

export const formatIds = (ids: readonly number[]): string => `[${ids.toSorted((a, b) => a - b).join(', ')}]`;

export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US');

export const formatMs = (durationMs: number | undefined): string =>
  durationMs === undefined ? 'not observed' : `${formatCount(durationMs)} ms`;
