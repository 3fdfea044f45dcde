import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '@odradek/platform';
import { CURRENT_KAFKA } from '../kafka/classpath.ts';
import { runProgram } from '../kafka/run-program.ts';
import { goDriver } from './clients/go-driver.ts';
import { plotRatios } from './plot.ts';
import { misses, type Row, summarize } from './results.ts';
import { type Outcome, type Plan, runRounds, scenariosFor } from './run.ts';
import type { Scenario } from './scenario.ts';
import { QUICK_NAMES, SCENARIOS } from './scenarios/index.ts';
import { type SystemName, SYSTEMS } from './systems.ts';
import { markdownTables } from './table.ts';

interface Options {
  scenario?: string[];
  system?: SystemName[];
  quick?: true;
  rounds?: number;
  scale: number;
  timeout: number;
  json?: true;
  check?: true;
  plot?: string;
  from?: string;
}

/** What --json prints. */
interface Results {
  readonly machine: Readonly<Record<string, string | undefined>>;
  readonly rounds: number;
  readonly scale: number;
  readonly warmUpSeconds: Outcome['warmUpSeconds'];
  readonly rows: readonly Row[];
  readonly failures: readonly string[];
}

function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('It must be a number above zero.');
  return Number(text);
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above zero.');
  return Number(text);
}

/** A name that no scenario has stands for all that go on from it, as `tls` does for `tls-produce`. */
function scenariosNamed(name: string): Scenario[] {
  if (name === 'quick') return QUICK_NAMES.flatMap(scenariosNamed);
  const exact = SCENARIOS.filter((scenario) => scenario.name === name);
  const found =
    exact.length > 0 ? exact : SCENARIOS.filter((scenario) => scenario.name.startsWith(`${name}-`));
  if (found.length > 0) return found;
  return program.error(
    `There is no scenario ${name}. Choose from ${SCENARIOS.map((each) => each.name).join(', ')}.`,
  );
}

const FULL = { names: SCENARIOS.map(({ name }) => name), rounds: 5, maxWarmUpSeconds: 600 };
const QUICK = { names: QUICK_NAMES, rounds: 1, maxWarmUpSeconds: 210 };

const systemNames = Object.keys(SYSTEMS) as SystemName[];
const program: Command = new Command('npm run bench --')
  .description('Measures Odradek beside Apache Kafka. docs/performance.md explains the method.')
  .option('--quick', 'one case of each target, one round and a shorter warm-up, in under ten minutes')
  .option('--scenario <names...>', 'run only these; `quick` stands for those of --quick')
  .addOption(new Option('--system <names...>', 'run only on these').choices(systemNames))
  .option(
    '--rounds <count>',
    'how often to measure everything (default: 5, or 1 with --quick)',
    positiveInteger,
  )
  .option(
    '--scale <factor>',
    'multiplies the counts of records and partitions, and the warm-up, for a trial run',
    positiveNumber,
    1,
  )
  .option('--timeout <seconds>', 'the limit for one scenario on one system', positiveNumber, 400)
  .option('--json', 'print JSON instead of a Markdown table')
  .option('--plot <file>', 'also draw the ratios, as SVG')
  .option('--from <file>', 'measure nothing, and report what an earlier run printed with --json')
  .option('--check', 'exit with 1 unless there are targets to judge and all are met');
const options = program.parse().opts<Options>();

async function describeMachine(): Promise<Results['machine']> {
  if (process.platform !== 'linux') program.error('The benchmarks read /proc, so they need Linux.');
  const [java, kcat] = await Promise.all([
    runProgram('java', ['--version']),
    runProgram('kcat', ['-V']),
    runProgram('go', ['version']),
  ]).catch(() => program.error('The benchmarks need a JDK (17 or later), Maven, Go and kcat.'));
  return {
    cpu: `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`,
    memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
    system: `Linux ${release()}`,
    node: `Node ${process.versions.node}`,
    java: java.stdout.split('\n')[0],
    kafka: `Kafka ${CURRENT_KAFKA}`,
    librdkafka: /librdkafka [\d.]+/.exec(kcat.stdout)?.[0],
  };
}

async function measure(): Promise<Results> {
  const form = options.quick ? QUICK : FULL;
  const { rounds = form.rounds, scale } = options;
  const chosen = (options.scenario ?? form.names).flatMap(scenariosNamed);
  const interruption = new AbortController();
  const plan: Plan = {
    scenarios: SCENARIOS.filter((scenario) => chosen.includes(scenario)),
    systems: options.system,
    rounds,
    scale,
    maxWarmUpSeconds: form.maxWarmUpSeconds,
    scenarioTimeoutMs: options.timeout * 1000,
    interruption: interruption.signal,
  };
  if (systemNames.every((system) => scenariosFor(system, plan).length === 0)) {
    program.error('None of these scenarios runs on any of these systems.');
  }
  const machine = await describeMachine();
  // Now, so that no measurement waits for the build.
  await goDriver();
  setMaxListeners(0, interruption.signal);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
  const outcome: Outcome = { samples: [], warmUpSeconds: {}, failures: [] };
  await runRounds(plan, outcome);
  return {
    machine,
    rounds,
    scale,
    warmUpSeconds: outcome.warmUpSeconds,
    rows: summarize(plan.scenarios, outcome.samples),
    failures: outcome.failures,
  };
}

function readResults(file: string): Results {
  try {
    const results = JSON.parse(readFileSync(file, 'utf8')) as Results;
    assert(Array.isArray(results.rows) && 'warmUpSeconds' in results, 'it is not what --json prints');
    return results;
  } catch (error) {
    return program.error(`Cannot read the results in ${file}: ${messageOf(error)}`);
  }
}

function markdown({ machine, rounds, scale, warmUpSeconds, rows, failures }: Results): string {
  const warmUps = Object.entries(warmUpSeconds).map(
    ([system, seconds]) => ` Warm-up of ${system}: ${seconds.toFixed(0)} s.`,
  );
  return [
    `${Object.values(machine).join(', ')}. Rounds: ${rounds}.${warmUps.join('')}`,
    ...(scale === 1 ? [] : [`Counts of records and partitions are ${scale} of what the titles say.`]),
    ...markdownTables(rows),
    ...failures.map((text) => `Failed: ${text}`),
  ].join('\n\n');
}

const results = options.from === undefined ? await measure() : readResults(options.from);
console.log(options.json ? JSON.stringify(results, undefined, 2) : markdown(results));
if (options.plot !== undefined) writeFileSync(options.plot, plotRatios(results.rows));

const isJudged = results.rows.some(({ target }) => target);
const complaints = options.check ? (isJudged ? misses(results.rows) : ['There was no target to judge']) : [];
for (const complaint of complaints) console.error(complaint);
process.exitCode = results.failures.length + complaints.length === 0 ? 0 : 1;
