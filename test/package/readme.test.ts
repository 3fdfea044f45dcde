// Runs the examples as a user would: in order, in a project that has installed the package.
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { transform } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { runProgram } from '../../scripts/kafka/run-program.ts';
import { freePortRange, startProgram } from '../support/processes.ts';
import { lacks } from '../support/requirements.ts';
import { commandsIn, readExamples } from './examples.ts';
import { createProject, node, odradek, pack, ROOT, userEnvironment } from './support.ts';

const readme = readExamples('README.md');
const programs = [...readme, ...readExamples('docs/library.md'), ...readExamples('docs/requests.md')].filter(
  ({ language }) => ['js', 'ts'].includes(language),
);

/** Installing has the other files of this folder, Compose has test/docker, and CI runs the npm scripts. */
const RUN_ELSEWHERE = /^(git clone|cd|npm (?!start)\w+|docker compose)\b/;
const allCommands = readme.filter(({ language }) => language === 'sh').flatMap(commandsIn);
const commands = allCommands.filter((command) => !RUN_ELSEWHERE.test(command));

const START_COMMAND = /^(?:npm start(?: --)?|(?:npx )?odradek up)(.*)/;
const MAX_BROKER_COUNT = 9;

let project: string;
let firstPort: number;
let zookeeperAddress = '';
let foreground: ReturnType<typeof startProgram> | undefined;

beforeAll(async () => {
  project = await createProject([await pack(), 'kafkajs@2.2.4']);
  firstPort = await freePortRange(MAX_BROKER_COUNT);
});

/** The usual ports may be somebody's real Kafka and ZooKeeper. */
const withOwnPorts = (code: string) =>
  code
    .replace(/(localhost|127\.0\.0\.1):2181\b/g, zookeeperAddress)
    .replace(/\b909([2-9])\b/g, (_, digit) => String(firstPort + Number(digit) - 2));

const shellOptions = () => ({
  cwd: project,
  env: {
    ...userEnvironment,
    PATH: join(project, 'node_modules/.bin') + delimiter + userEnvironment.PATH,
    // npx must not fetch a package of that name.
    npm_config_yes: 'false',
    ODRADEK_BOOTSTRAP_SERVER: [0, 1, 2].map((index) => `127.0.0.1:${firstPort + index}`).join(),
    ODRADEK_ZOOKEEPER: zookeeperAddress,
  },
});

async function stopCluster() {
  await odradek(project, ['down']);
  if (foreground) expect(await foreground.exitCode).toBe(0);
  foreground = undefined;
}

/** `npm start` is `odradek up` in a clone, which has a test of its own. */
async function startCluster(flags: string) {
  await stopCluster();
  const program = startProgram(
    'sh',
    ['-c', `odradek up --port ${firstPort} ${withOwnPorts(flags)}`],
    shellOptions(),
  );
  foreground = program;
  await program.waitForOutput(/The cluster is ready|"healthy": true/);
  zookeeperAddress = JSON.parse((await odradek(project, ['status', '--json'])).stdout).zookeeper
    .connectString;
}

it('knows how to run every kind of block in the README', () => {
  expect(readme.filter(({ language }) => !['js', 'ts', 'sh', 'text'].includes(language))).toEqual([]);
  expect([programs.length > 0, commands.length > 0]).toEqual([true, true]);
});

it('names only npm scripts that exist', () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const named = readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(
    /\bnpm (?:run ([\w:]+)|(start|test)\b)/g,
  );
  expect(Object.keys(scripts)).toEqual(
    expect.arrayContaining(Array.from(named, (match) => match[1] ?? match[2])),
  );
});

describe.skipIf(lacks('sh', 'kcat'))("the README's commands", () => {
  afterAll(stopCluster);

  it.each(commands)('%s', async (command) => {
    const flags = START_COMMAND.exec(command)?.[1];
    if (flags !== undefined) return startCluster(flags);

    const result = await runProgram('sh', ['-ec', withOwnPorts(command)], {
      ...shellOptions(),
      mayFail: true,
    });
    expect(result.exitCode, result.stdout + result.stderr).toBe(0);
  });
});

it.each(programs)('the program at $place runs to its end', async ({ language, code }) => {
  const script = language === 'ts' ? (await transform(code, { loader: 'ts', target: 'node20' })).code : code;
  const file = /\brequire\(/.test(script) ? 'example.cjs' : 'example.mjs';
  writeFileSync(join(project, file), withOwnPorts(script));
  const result = await node(project, [file], { mayFail: true });
  expect(result.exitCode, result.stdout + result.stderr).toBe(0);
});
