import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@odradek/platform';
import { formatNumber, type Sample } from './results.ts';
import { Rig } from './rig.ts';
import type { Scenario } from './scenario.ts';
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

/** Scenarios share a cluster. After a failure the next one gets a new cluster, so that it is not lost too. */
async function runSystem(
  system: SystemName,
  plan: Plan,
  rig: Rig,
  { samples, failures }: Outcome,
): Promise<void> {
  let stage: Stage | undefined;
  for (const scenario of scenariosFor(system, plan)) {
    if (plan.interruption.aborted) break;
    const report = (figure: string, value: number) => {
      samples.push({ scenario: scenario.name, figure, system, value });
      const { title, unit } = scenario.figures[figure] ?? { title: figure, unit: '' };
      progress(`  ${title}: ${formatNumber(value)} ${unit}`);
    };
    const run = async (current: Stage) => {
      await current.heal();
      await scenario.run(current, report);
    };
    progress(`${system}, ${scenario.name}`);
    try {
      stage ??= await Stage.launch(system, plan.scale, rig);
      await within(plan, run(stage));
    } catch (error) {
      failures.push(`${system}, ${scenario.name}: ${messageOf(error)}`);
      progress(`  Failed: ${messageOf(error)}`);
      rig.tools.close();
      await stage?.close();
      stage = undefined;
    }
  }
  await stage?.close();
}

/** One system runs at a time. Every other round takes them in reverse, so that drift favours none. */
export async function runRounds(plan: Plan, outcome: Outcome): Promise<void> {
  const systems = Object.keys(SYSTEMS) as SystemName[];
  const rig = new Rig();
  for (let round = 1; round <= plan.rounds && !plan.interruption.aborted; round++) {
    progress(`Round ${round} of ${plan.rounds}`);
    for (const system of round % 2 === 1 ? systems : systems.toReversed())
      await runSystem(system, plan, rig, outcome);
  }
  rig.close();
}
