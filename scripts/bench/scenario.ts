import type { Stage } from './stage.ts';
import type { SystemName } from './systems.ts';

export type Bound = { readonly atMost: number } | { readonly atLeast: number };

export interface Figure {
  readonly title: string;
  readonly unit: string;
  /** The target for Odradek's median over that of Kafka at its defaults. */
  readonly ratio?: Bound;
  /** The target for Odradek's median itself. */
  readonly value?: Bound;
}

export interface CpuUse {
  readonly clientCores: number;
  readonly brokerCores: number;
  /** How much of what the rate counts a second of the brokers' CPU time gets done. */
  readonly perBrokerSecond: number;
}

/**
 * The phases of a run, in order. `cold` gets a new cluster in each round, with no other beside it. The rest share
 * one cluster for each system. Each `warm` scenario is first repeated until its first figure has levelled off.
 * `steady` ones are too slow for that, and kill nothing. `restarts` come last, since they leave brokers cold.
 */
export const PHASES = ['cold', 'warm', 'steady', 'restarts'] as const;
export type Phase = (typeof PHASES)[number];

export interface Scenario<Key extends string = string> {
  readonly name: string;
  readonly phase: Phase;
  /** The first is Odradek, as the ratios and targets mean it. */
  readonly systems: readonly SystemName[];
  /** Run only when asked for by name. */
  readonly optionalSystems?: readonly SystemName[];
  readonly figures: Readonly<Record<Key, Figure>>;
  /** Starts on a healthy cluster, which it may leave with brokers down. Each figure is reported as it is known. */
  run(stage: Stage, report: (figure: Key, value: number, cpu?: CpuUse) => void): Promise<void>;
}

export function defineScenario<Key extends string>(scenario: Scenario<Key>): Scenario {
  return scenario;
}
