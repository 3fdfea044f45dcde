import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '@odradek/platform';
import { CURRENT_KAFKA } from '../kafka/classpath.ts';
import { runProgram } from '../kafka/run-program.ts';
import { plotRatios } from './plot.ts';
import { misses, type Row, summarize } from './results.ts';
import { type Outcome, type Plan, runRounds, scenariosFor } from './run.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { type SystemName, SYSTEMS } from './systems.ts';
import { markdownTable } from './table.ts';

interface Options {
  scenario?: string[];
  system?: SystemName[];
  rounds: number;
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

const systemNames = Object.keys(SYSTEMS) as SystemName[];
const program: Command = new Command('npm run bench --')
  .description('Measures Odradek beside Apache Kafka. docs/performance.md explains the method.')
  .addOption(new Option('--scenario <names...>', 'run only these').choices(SCENARIOS.map(({ name }) => name)))
  .addOption(new Option('--system <names...>', 'run only on these').choices(systemNames))
  .option('--rounds <count>', 'how often to measure everything', positiveInteger, 5)
  .option(
    '--scale <factor>',
    'multiplies the counts of records and partitions, for a trial run',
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
  ]).catch(() => program.error('The benchmarks need a JDK (17 or later), Maven and kcat.'));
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
  const { rounds, scale } = options;
  const interruption = new AbortController();
  const plan: Plan = {
    scenarios: SCENARIOS.filter(({ name }) => options.scenario?.includes(name) ?? true),
    systems: options.system,
    rounds,
    scale,
    scenarioTimeoutMs: options.timeout * 1000,
    interruption: interruption.signal,
  };
  if (systemNames.every((system) => scenariosFor(system, plan).length === 0)) {
    program.error('None of these scenarios runs on any of these systems.');
  }
  const machine = await describeMachine();
  setMaxListeners(0, interruption.signal);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
  const outcome: Outcome = { samples: [], failures: [] };
  await runRounds(plan, outcome);
  return {
    machine,
    rounds,
    scale,
    rows: summarize(plan.scenarios, outcome.samples),
    failures: outcome.failures,
  };
}

function readResults(file: string): Results {
  try {
    const results = JSON.parse(readFileSync(file, 'utf8')) as Results;
    assert(Array.isArray(results.rows), 'it has no rows');
    return results;
  } catch (error) {
    return program.error(`Cannot read the results in ${file}: ${messageOf(error)}`);
  }
}

function markdown({ machine, rounds, scale, rows, failures }: Results): string {
  return [
    `${Object.values(machine).join(', ')}. Rounds: ${rounds}.`,
    ...(scale === 1 ? [] : [`Counts of records and partitions are ${scale} of what the titles say.`]),
    markdownTable(rows),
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
