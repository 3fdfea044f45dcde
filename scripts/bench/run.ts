import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@odradek/platform';
import { formatNumber, type Sample } from './results.ts';
import { Rig } from './rig.ts';
import { type Phase, PHASES, type Scenario } from './scenario.ts';
import { Stage } from './stage.ts';
import { type SystemName, SYSTEMS } from './systems.ts';

export interface Plan {
  readonly scenarios: readonly Scenario[];
  /** Undefined means each scenario's usual ones. */
  readonly systems: readonly SystemName[] | undefined;
  readonly rounds: number;
  readonly scale: number;
  readonly scenarioTimeoutMs: number;
  /** Ends the run early, with its cluster removed and its figures kept. */
  readonly interruption: AbortSignal;
}

export interface Outcome {
  readonly samples: Sample[];
  readonly failures: string[];
}

function progress(text: string): void {
  console.error(`[${process.uptime().toFixed(0).padStart(4)} s] ${text}`);
}

export function scenariosFor(system: SystemName, { scenarios, systems }: Plan): Scenario[] {
  if (systems && !systems.includes(system)) return [];
  return scenarios.filter(
    (scenario) =>
      scenario.systems.includes(system) || (systems && scenario.optionalSystems?.includes(system)),
  );
}

async function within({ scenarioTimeoutMs, interruption }: Plan, work: Promise<void>): Promise<void> {
  const timeout = sleep(scenarioTimeoutMs, undefined, { ref: false, signal: interruption }).then(() => {
    throw new Error(`Not done in ${scenarioTimeoutMs / 1000} s`);
  });
  await Promise.race([work, timeout]);
}

/** The clusters that are up, and the work on them. Only one is ever busy. */
class Run {
  readonly #plan: Plan;
  readonly #outcome: Outcome;
  readonly #rig = new Rig();
  readonly #stages = new Map<SystemName, Stage>();

  constructor(plan: Plan, outcome: Outcome) {
    this.#plan = plan;
    this.#outcome = outcome;
  }

  /** Every other round takes the systems in reverse, so that drift favours none. */
  async runPhase(phase: Phase): Promise<void> {
    const plan = this.#plan;
    const systems = Object.keys(SYSTEMS) as SystemName[];
    if (phase === 'alone') await this.#closeStages();
    for (let round = 1; round <= plan.rounds; round++) {
      for (const system of round % 2 === 1 ? systems : systems.toReversed()) {
        for (const scenario of scenariosFor(system, plan).filter((each) => each.phase === phase)) {
          if (plan.interruption.aborted) return;
          progress(`${system}, ${scenario.name}, round ${round} of ${plan.rounds}`);
          await this.#runScenario(system, scenario);
        }
        if (phase === 'alone') await this.#closeStages();
      }
    }
  }

  async close(): Promise<void> {
    await this.#closeStages();
    this.#rig.close();
  }

  /** After a failure the next scenario gets a new cluster, so that it is not lost too. */
  async #runScenario(system: SystemName, scenario: Scenario): Promise<void> {
    const report = (figure: string, value: number) => {
      this.#outcome.samples.push({ scenario: scenario.name, figure, system, value });
      const { title, unit } = scenario.figures[figure] ?? { title: figure, unit: '' };
      progress(`  ${title}: ${formatNumber(value)} ${unit}`);
    };
    try {
      const stage = this.#stages.get(system) ?? (await Stage.launch(system, this.#plan.scale, this.#rig));
      this.#stages.set(system, stage);
      await within(
        this.#plan,
        stage.heal().then(() => scenario.run(stage, report)),
      );
    } catch (error) {
      this.#outcome.failures.push(`${system}, ${scenario.name}: ${messageOf(error)}`);
      progress(`  Failed: ${messageOf(error)}`);
      this.#rig.tools.close();
      await this.#stages.get(system)?.close();
      this.#stages.delete(system);
    }
  }

  async #closeStages(): Promise<void> {
    for (const stage of this.#stages.values()) await stage.close();
    this.#stages.clear();
  }
}

export async function runRounds(plan: Plan, outcome: Outcome): Promise<void> {
  const run = new Run(plan, outcome);
  for (const phase of PHASES) await run.runPhase(phase);
  await run.close();
}
