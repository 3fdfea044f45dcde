// Runs examples/ and the code of docs/testing.md, by the commands that the guide gives, against the packed package.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { runProgram } from '../../scripts/kafka/run-program.ts';
import { installPythonPackages } from '../interop/clients/install.ts';
import { startProgram } from '../support/processes.ts';
import { lacks } from '../support/requirements.ts';
import { commandsIn, readExamples } from './examples.ts';
import { createProject, INSTALL_TIMEOUT_MS, odradek, pack, ROOT, userEnvironment } from './support.ts';

const GUIDE = 'docs/testing.md';
/** Set it to 20 to see that the guide's tests do not pass or fail by luck. */
const ROUNDS = Number(process.env.ODRADEK_GUIDE_ROUNDS ?? 1);
const TIMEOUT_MS = INSTALL_TIMEOUT_MS + ROUNDS * 60_000;

/** npx must not fetch a package. */
const environment = { ...userEnvironment, npm_config_yes: 'false', NO_COLOR: '1' };

let project: string;

beforeAll(async () => {
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  project = await createProject([
    await pack(),
    ...['kafkajs', 'vitest'].map((name) => `${name}@${devDependencies[name]}`),
  ]);
  cpSync(join(ROOT, 'examples'), project, { recursive: true });
});

function shell(folder: string, command: string, variables = {}) {
  const env = { ...environment, ...variables };
  return runProgram('sh', ['-ec', command], {
    cwd: join(project, folder),
    env,
    timeoutMs: TIMEOUT_MS,
    mayFail: true,
  });
}

async function runExample(folder: string, variables = {}): Promise<string> {
  const row = new RegExp(`\\(\\.\\./examples/${folder}/.*\`(npx .*)\``).exec(
    readFileSync(join(ROOT, GUIDE), 'utf8'),
  );
  const { exitCode, stdout, stderr } = await shell(folder, row[1], variables);
  expect(exitCode, stdout + stderr).toBe(0);
  return stdout;
}

describe.skipIf(lacks('sh'))('the example', { timeout: TIMEOUT_MS }, () => {
  it('for Vitest passes', async () => {
    expect(await runExample('vitest')).toMatch(/Tests +1 passed/);
  });

  it.skipIf(lacks('python3'))('for pytest passes', async () => {
    const packages = await installPythonPackages(join(ROOT, 'examples/pytest/requirements.txt'));
    expect(await runExample('pytest', { PYTHONPATH: packages })).toContain('1 passed');
  });

  it.skipIf(lacks('java'))('for JUnit passes', async () => {
    // A JVM that lives for seconds gains nothing from its optimizing compiler.
    const output = await runExample('junit', { JDK_JAVA_OPTIONS: '-XX:TieredStopAtLevel=1' });
    expect(output).toContain('Tests run: 1, Failures: 0, Errors: 0, Skipped: 0');
  });

  it.skipIf(lacks('go'))('for Go passes', async () => {
    expect(await runExample('go')).toMatch(/^ok\s+orders\s+[\d.]+s$/m);
  });
});

describe.skipIf(lacks('linux'))('under npx', () => {
  const FLAGS = '--brokers 1 --name fixture --zookeeper embedded';
  const entries = () => readdirSync(join(userEnvironment.ODRADEK_HOME, 'clusters'));

  it.each([
    [
      'a detached cluster ends with the caller',
      `npx odradek up ${FLAGS} -d --exit-with-parent; echo ready; exec sleep 100`,
    ],
    ['a run ends with npx', `exec npx odradek run ${FLAGS} -- sh -c 'echo ready; sleep 100'`],
  ])('%s', async (_, script) => {
    const caller = startProgram('sh', ['-ec', script], { cwd: project, env: environment });
    onTestFinished(() => void caller.child.kill('SIGKILL'));
    await caller.waitForOutput(/^ready$/m);
    await odradek(project, ['create-topic', 'orders', '--name', 'fixture']);
    caller.child.kill('SIGKILL');
    await expect.poll(entries).toEqual([]);
  });
});

describe.skipIf(lacks('sh'))("the guide's tests", { timeout: TIMEOUT_MS }, () => {
  const blocks = (wanted: string) => readExamples(GUIDE).filter(({ language }) => language === wanted);
  const [setUp, ...tests] = blocks('js').map(({ code }) => code);

  /** Each test's outcome, with the application that is left when the diffs' lines of one sign are dropped. */
  async function outcomesWithout(sign: '+' | '-', folder: string): Promise<string[]> {
    const lines = blocks('diff').flatMap(({ code }) => code.split('\n'));
    const application = lines.filter((line) => !line.startsWith(sign)).map((line) => line.slice(1));
    mkdirSync(join(project, folder));
    writeFileSync(join(project, folder, 'shop.js'), application.join('\n'));
    writeFileSync(join(project, folder, 'shop.test.js'), setUp + tests.join('').repeat(ROUNDS));
    const [command] = commandsIn(blocks('sh')[0]);
    const { exitCode, stdout, stderr } = await shell(
      folder,
      `${command} --reporter json --outputFile results.json`,
    );
    expect(exitCode, stdout + stderr).toBe(sign === '+' ? 1 : 0);
    const { testResults } = JSON.parse(readFileSync(join(project, folder, 'results.json'), 'utf8'));
    return testResults[0].assertionResults.map(
      ({ status, failureMessages }) => failureMessages.join() || status,
    );
  }

  const inEachRound = <T>(outcomes: T[]) => Array.from({ length: ROUNDS }, () => outcomes).flat();

  it('fail on the faulty code, each for its own reason', async () => {
    const reasons = [
      /to have a length of \+0 but got 1/,
      /promise resolved "undefined" instead of rejecting/,
      /expected \[\] to deep equally contain/,
      /to have a length of 1 but got 2/,
    ];
    expect(await outcomesWithout('+', 'faulty')).toEqual(
      inEachRound(reasons.map((reason) => expect.stringMatching(reason))),
    );
  });

  it('pass on the mended code', async () => {
    expect(await outcomesWithout('-', 'mended')).toEqual(inEachRound(tests.map(() => 'passed')));
  });
});
