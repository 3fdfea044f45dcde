// `odradek broker` as a process, for the tests of how nodes find each other.
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';

type Properties = Record<string, string | number>;

export function newDirectory(): string {
  const directory = makeTemporaryDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function launchNode(properties: Properties) {
  const overrides = Object.entries(properties).flatMap(([key, value]) => ['--override', `${key}=${value}`]);
  const program = startProgram(process.execPath, ['dist/cli.js', 'broker', ...overrides]);
  const end = (signal: NodeJS.Signals) => {
    program.child.kill(signal);
    return program.exitCode;
  };
  onTestFinished(async () => void (await end('SIGKILL')));
  return { ...program, end };
}

export async function startNode(properties: Properties) {
  const node = launchNode(properties);
  const [line] = await node.waitForOutput(/^.*"http":.* started"}$/m);
  const { listeners = [], http } = JSON.parse(line);
  const get = (path: string) => fetch(`http://${http}${path}`);
  return { ...node, address: listeners[0]?.split('://')[1] as string, get };
}

export async function odradek(args: string, input = ''): Promise<string> {
  const run = promisify(execFile)(process.execPath, ['dist/cli.js', ...args.split(' ')]);
  run.child.stdin?.end(input);
  return (await run).stdout;
}
