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

export interface Scenario<Key extends string = string> {
  readonly name: string;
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
