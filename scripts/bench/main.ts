import { setMaxListeners } from 'node:events';
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { CURRENT_KAFKA, ZOOKEEPER_KAFKA } from '../kafka/classpath.ts';
import { runProgram } from '../kafka/run-program.ts';
import { markdownTable, summarize } from './results.ts';
import { type Outcome, type Plan, runRounds, scenariosFor } from './run.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { type SystemName, SYSTEMS } from './systems.ts';

interface Options {
  scenario?: string[];
  system?: SystemName[];
  rounds: number;
  scale: number;
  timeout: number;
  json?: true;
  check?: true;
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
  .option('--rounds <count>', 'how often to measure everything', positiveInteger, 1)
  .option(
    '--scale <factor>',
    'multiplies the counts of records and partitions, for a trial run',
    positiveNumber,
    1,
  )
  .option('--timeout <seconds>', 'the limit for one scenario on one system', positiveNumber, 400)
  .option('--json', 'print JSON instead of a Markdown table')
  .option('--check', 'exit with 1 unless there are targets to judge and all are met');
const options = program.parse().opts<Options>();

const interruption = new AbortController();
const plan: Plan = {
  scenarios: SCENARIOS.filter(({ name }) => options.scenario?.includes(name) ?? true),
  systems: options.system,
  rounds: options.rounds,
  scale: options.scale,
  scenarioTimeoutMs: options.timeout * 1000,
  interruption: interruption.signal,
};
if (process.platform !== 'linux') program.error('The benchmarks read /proc, so they need Linux.');
if (systemNames.every((system) => scenariosFor(system, plan).length === 0)) {
  program.error('None of these scenarios runs on any of these systems.');
}
const java = await runProgram('java', ['--version']).catch(() =>
  program.error('The benchmarks need a JDK (17 or later) and Maven.'),
);

const machine = {
  cpu: `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`,
  memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
  system: `Linux ${release()}`,
  node: `Node ${process.versions.node}`,
  java: java.stdout.split('\n')[0],
  kafka: `Kafka ${CURRENT_KAFKA} and ${ZOOKEEPER_KAFKA}`,
};
const outcome: Outcome = { samples: [], failures: [] };

/** Prints what has been measured, and returns whether the run succeeded. */
function printResults(): boolean {
  const rows = summarize(plan.scenarios, outcome.samples);
  const { rounds, scale } = plan;
  const { failures } = outcome;
  if (options.json) {
    console.log(JSON.stringify({ machine, rounds, scale, rows, failures }, undefined, 2));
  } else {
    const setting = `${Object.values(machine).join(', ')}. Rounds: ${rounds}.`;
    const caveats =
      scale === 1 ? [] : [`Counts of records and partitions are ${scale} of what the titles say.`];
    console.log(
      [setting, ...caveats, markdownTable(rows), ...failures.map((text) => `Failed: ${text}`)].join('\n\n'),
    );
  }
  const targets = rows.flatMap(({ target }) => target ?? []);
  return (
    failures.length === 0 && (!options.check || (targets.length > 0 && targets.every(({ isMet }) => isMet)))
  );
}

setMaxListeners(0, interruption.signal);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
await runRounds(plan, outcome);
process.exitCode = printResults() ? 0 : 1;
