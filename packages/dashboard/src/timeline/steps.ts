import { roundToTenth } from '@odradek/observer';
import type { Failover, FailoverStep, StepName } from '../messages.ts';

export type FaultKind = 'pause' | 'isolate' | 'stop';

/** A step that was seen, or will not be. */
export type Outcome =
  | { readonly status: 'observed'; readonly atMs: number; readonly detail: string }
  | { readonly status: 'not-observed' | 'not-needed'; readonly detail: string };

/** What is known of one registration's end. */
export interface FailoverFacts {
  readonly id: number;
  readonly brokerId: number;
  readonly brokerEpoch: number;
  readonly wasController: boolean;
  readonly sessionTimeoutMs: number;
  start: { readonly atMs: number; readonly origin: string };
  readonly outcomes: Map<StepName, Outcome>;
  /** The brokers whose caches have yet to drop this one. Undefined until the leaders are stored. */
  staleCacheIds?: Set<number>;
}

const STEPS: readonly (readonly [StepName, label: string, whilePending: string])[] = [
  ['gone', 'Process gone', 'Its connection is still open'],
  ['noticed', 'Noticed', 'It is still in /brokers/ids'],
  ['elected', 'Controller elected', 'No new controller holds /controller'],
  ['stored', 'Leaders stored', 'No controller has stored them'],
  ['cached', 'Caches updated', 'Not every cache has dropped it'],
  ['written', 'First write acknowledged', 'None of its partitions has taken a write'],
];

export const STEP_NAMES = STEPS.map(([name]) => name);

export const FAULT_ORIGINS: Record<FaultKind, string> = {
  pause: 'it was paused',
  isolate: 'it was cut off',
  stop: 'it was told to stop',
};

export function isComplete({ outcomes }: FailoverFacts): boolean {
  return outcomes.size === STEPS.length;
}

/** What a step that is still open is waiting for. */
export function pendingDetail(facts: FailoverFacts, step: StepName): string {
  if (step === 'cached' && facts.staleCacheIds?.size)
    return `No newer cache was seen on broker ${[...facts.staleCacheIds].join(', ')}`;
  return STEPS.find(([name]) => name === step)?.[2] ?? '';
}

export function describeFailover(facts: FailoverFacts): Failover {
  const { id, brokerId, wasController, start, outcomes } = facts;
  const steps = STEPS.map(([name, label]): FailoverStep => {
    const outcome = outcomes.get(name);
    return {
      name,
      label,
      status: outcome?.status ?? 'pending',
      elapsedMs: outcome?.status === 'observed' ? roundToTenth(outcome.atMs - start.atMs) : null,
      detail: outcome?.detail ?? pendingDetail(facts, name),
    };
  });
  return {
    id,
    brokerId,
    wasController,
    startedAtMs: start.atMs,
    origin: start.origin,
    steps,
    isComplete: isComplete(facts),
  };
}
