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

/**
 * The phases of a run, in order. `steady` kills nothing, so that the brokers stay warm from round to round, and
 * `restarts` follows on the same clusters. `alone` gets a new cluster in each round, with no other beside it.
 */
export const PHASES = ['steady', 'restarts', 'alone'] as const;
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
  run(stage: Stage, report: (figure: Key, value: number) => void): Promise<void>;
}

export function defineScenario<Key extends string>(scenario: Scenario<Key>): Scenario {
  return scenario;
}
