import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@odradek/platform';
import { hasLevelledOff, MIN_WARM_UP_SECONDS } from './levelling.ts';
import { formatNumber, type Sample } from './results.ts';
import { Rig } from './rig.ts';
import { type CpuUse, type Phase, PHASES, type Scenario } from './scenario.ts';
import { Stage } from './stage.ts';
import { type SystemName, SYSTEMS } from './systems.ts';

export interface Plan {
  readonly scenarios: readonly Scenario[];
  /** Undefined means each scenario's usual ones. */
  readonly systems: readonly SystemName[] | undefined;
  readonly rounds: number;
  readonly scale: number;
  readonly maxWarmUpSeconds: number;
  readonly scenarioTimeoutMs: number;
  /** Ends the run early, with its cluster removed and its figures kept. */
  readonly interruption: AbortSignal;
}

export interface Outcome {
  readonly samples: Sample[];
  /** For each system, how long it was warmed up. */
  readonly warmUpSeconds: Partial<Record<SystemName, number>>;
  readonly failures: string[];
}

/** A scenario that keeps failing would spend its timeout in every round. */
const MAX_FAILURES = 2;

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
    const scenariosOf = (system: SystemName) =>
      scenariosFor(system, plan).filter((each) => each.phase === phase);
    if (phase === 'warm') for (const system of systems) await this.#warmUp(system, scenariosOf(system));
    for (let round = 1; round <= plan.rounds; round++) {
      for (const system of round % 2 === 1 ? systems : systems.toReversed()) {
        for (const scenario of scenariosOf(system)) {
          if (plan.interruption.aborted) return;
          progress(`${system}, ${scenario.name}, round ${round} of ${plan.rounds}`);
          await this.#runScenario(system, scenario, this.#outcome.samples);
        }
        if (phase === 'cold') await this.#closeStages();
      }
    }
  }

  async close(): Promise<void> {
    await this.#closeStages();
    this.#rig.close();
  }

  /** Takes the scenarios in turn without counting them. After the minimum, each drops out once it has levelled off. */
  async #warmUp(system: SystemName, scenarios: readonly Scenario[]): Promise<void> {
    const { scale, maxWarmUpSeconds, interruption } = this.#plan;
    // kfake is compiled ahead of time.
    const minSeconds = system === 'kfake' ? 0 : MIN_WARM_UP_SECONDS * scale;
    const queue = scenarios.map((scenario) => ({ scenario, values: [] as number[] }));
    let seconds = 0;
    let startMs: number | undefined;
    for (let next = queue.shift(); next && seconds < maxWarmUpSeconds * scale; next = queue.shift()) {
      if (interruption.aborted) return;
      const { scenario, values } = next;
      progress(`${system}, ${scenario.name}, warm-up ${values.length + 1}`);
      const samples: Sample[] = [];
      await this.#runScenario(system, scenario, samples);
      const [first, stage] = [samples[0], this.#stages.get(system)];
      if (!first || !stage) {
        if (!this.#hasGivenUp(system, scenario)) queue.push(next);
        continue;
      }
      startMs ??= performance.now();
      this.#outcome.warmUpSeconds[system] = seconds = (performance.now() - startMs) / 1000;
      values.push(first.value);
      const { unit = '' } = scenario.figures[first.figure] ?? {};
      if (seconds >= minSeconds && hasLevelledOff(values, unit)) stage.levelled.add(scenario.name);
      else queue.push(next);
    }
  }

  /** A cluster that failed, or still has work going on, is replaced. Any other stays, since it is warm. */
  async #runScenario(system: SystemName, scenario: Scenario, samples: Sample[]): Promise<void> {
    if (this.#hasGivenUp(system, scenario)) return;
    const fail = (error: unknown) => {
      this.#outcome.failures.push(`${system}, ${scenario.name}: ${messageOf(error)}`);
      progress(`  Failed: ${messageOf(error)}`);
    };
    try {
      const stage =
        this.#stages.get(system) ??
        (await Stage.launch(system, this.#plan.scale, this.#rig, scenario.phase !== 'cold'));
      this.#stages.set(system, stage);
      const isUnsettled = scenario.phase === 'warm' && !stage.levelled.has(scenario.name);
      const report = (figure: string, value: number, cpu?: CpuUse) => {
        samples.push({ scenario: scenario.name, figure, system, value, cpu, isUnsettled });
        const { title, unit } = scenario.figures[figure] ?? { title: figure, unit: '' };
        progress(`  ${title}: ${formatNumber(value)} ${unit}`);
      };
      await within(
        this.#plan,
        stage.heal().then(() => scenario.run(stage, report).catch(fail)),
      );
    } catch (error) {
      fail(error);
      this.#rig.tools.close();
      await this.#stages.get(system)?.close();
      this.#stages.delete(system);
    }
  }

  #hasGivenUp(system: SystemName, { name }: Scenario): boolean {
    return (
      this.#outcome.failures.filter((text) => text.startsWith(`${system}, ${name}:`)).length >= MAX_FAILURES
    );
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
