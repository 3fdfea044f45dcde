import type { BrokerMachine } from '../world/broker-machine.ts';

/** Undoes a fault. */
export type Remedy = (() => void) & { readonly minDelayMs?: number };

/** Does the harm and returns its remedy, or returns nothing if it cannot strike now. */
export type Fault = (victim: BrokerMachine) => Remedy | undefined;

export type Faults = Readonly<Record<string, Fault>>;

/** For a fault that is over at once. */
export const NO_REMEDY: Remedy = () => undefined;

export function allOf(remedies: readonly Remedy[]): Remedy {
  const minDelayMs = Math.max(0, ...remedies.map((remedy) => remedy.minDelayMs ?? 0));
  return lasting(minDelayMs, () => remedies.forEach((remedy) => remedy()));
}

/** For a fault that must outlast some timeout to do its harm. */
export function lasting(minDelayMs: number, remedy: Remedy): Remedy {
  return Object.assign(() => remedy(), { minDelayMs });
}
