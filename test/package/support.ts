import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';
import { runProgram, type RunOptions } from '../../scripts/kafka/run-program.ts';
import { makeTemporaryDirectory } from '../support/processes.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const INSTALL_TIMEOUT_MS = 280_000;

/** Everything that a test file makes goes in here, outside the checkout. */
export const workspace = makeTemporaryDirectory();
afterAll(() => rmSync(workspace, { recursive: true, force: true, maxRetries: 5 }));

const isFromThisRun = (name: string) =>
  /^(npm_(package|lifecycle|command|config_local_prefix)|VITEST|NODE_ENV$)/.test(name);

/** As in a user's terminal, with a home of its own for `odradek up`. */
export const userEnvironment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isFromThisRun(name))),
  ODRADEK_HOME: join(workspace, 'home'),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
};

/** npm's own script, since on Windows the `npm` command needs a shell. */
export function npmScript(): string {
  const path = process.env.npm_execpath;
  if (!path) throw new Error('Run these tests through npm: npm run test:package');
  return path;
}

export const node = (cwd: string, args: string[], options?: RunOptions) =>
  runProgram(process.execPath, args, { cwd, env: userEnvironment, ...options });

export const npm = (cwd: string, args: string[], options?: RunOptions) =>
  node(cwd, [npmScript(), ...args], { timeoutMs: INSTALL_TIMEOUT_MS, ...options });

/** The installed command, found as `npx odradek` finds it, and never fetched from a registry. */
export const odradek = (cwd: string, args: string[], options?: RunOptions) =>
  npm(cwd, ['exec', '--no', '--', 'odradek', ...args], options);

export async function pack(): Promise<string> {
  const destination = join(workspace, 'packed');
  mkdirSync(destination);
  await npm(ROOT, ['pack', '--pack-destination', destination]);
  return join(destination, readdirSync(destination)[0]);
}

/** What a clone would hold if the working tree were committed. */
export async function copySources(): Promise<string> {
  const destination = join(workspace, 'sources');
  const { stdout } = await runProgram(
    'git',
    ['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
    { cwd: ROOT },
  );
  for (const path of stdout.split('\0').filter((path) => path && existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, path), join(destination, path));
  }
  return destination;
}

/** A new project that depends on `packages`. The space in its path is on purpose. */
export async function createProject(packages: string[]): Promise<string> {
  const project = createEmptyProject('my project');
  await npm(project, ['install', '--save-dev', ...packages]);
  return project;
}

export function createEmptyProject(name: string): string {
  const project = join(workspace, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'consumer', private: true }));
  return project;
}
