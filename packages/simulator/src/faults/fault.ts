import type { BrokerMachine } from '../world/broker-machine.ts';

/** Undoes a fault. */
export type Remedy = () => void;

/** Does the harm and returns its remedy, or returns nothing if it cannot strike now. */
export type Fault = (victim: BrokerMachine) => Remedy | undefined;

export type Faults = Readonly<Record<string, Fault>>;

/** For a fault that is over at once. */
export const NO_REMEDY: Remedy = () => undefined;

export function allOf(remedies: readonly Remedy[]): Remedy {
  return () => remedies.forEach((remedy) => remedy());
}
