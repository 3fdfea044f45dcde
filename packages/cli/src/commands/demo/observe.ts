import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { Broker } from '@odradek/cluster';
import type { ControlStatus } from '@odradek/controller';
import type { ClusterState } from '@odradek/metadata';
import { nodeRandom, UserError } from '@odradek/platform';
import type { ReplicationDescription } from '@odradek/replication';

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

export interface ReportedState extends ReplicationDescription {
  readonly metadataCache: Omit<ClusterState, 'brokerConfigs'>;
  readonly control: ControlStatus;
}

export async function stateOf({ httpAddress }: Broker): Promise<ReportedState> {
  const response = await fetch(`http://${httpAddress}/state`, {
    headers: { authorization: `Bearer ${HTTP_TOKEN}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return (await response.json()) as ReportedState;
}

/** The latest match in the broker's log. */
export async function findInLog({ logFile }: Broker, pattern: RegExp): Promise<string | undefined> {
  return (await readFile(logFile, 'utf8')).match(new RegExp(pattern, 'g'))?.at(-1);
}

export const formatIds = (ids: readonly number[]): string => `[${ids.toSorted((a, b) => a - b).join(', ')}]`;

export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US');

export const formatMs = (durationMs: number | undefined): string =>
  durationMs === undefined ? 'not observed' : `${formatCount(durationMs)} ms`;
