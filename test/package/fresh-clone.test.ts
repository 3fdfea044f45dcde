import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { freePortRange, isAlive, startProgram } from '../support/processes.ts';
import { findProgram, lacks } from '../support/requirements.ts';
import {
  copySources,
  INSTALL_TIMEOUT_MS,
  npmScript,
  odradek,
  userEnvironment,
  workspace,
} from './support.ts';

function pathWithOnlyNode(): string {
  const directory = join(workspace, 'bin');
  mkdirSync(directory);
  symlinkSync(process.execPath, join(directory, 'node'));
  // npm itself runs every script through the system's shell.
  symlinkSync(findProgram('sh'), join(directory, 'sh'));
  return directory;
}

it.skipIf(lacks('git', 'signals'))(
  'npm start works on a fresh clone with only Node',
  { timeout: INSTALL_TIMEOUT_MS },
  async () => {
    const cwd = await copySources();
    const port = await freePortRange(3);
    // Neither Java nor a Docker engine is to be found.
    const env = {
      ...userEnvironment,
      PATH: pathWithOnlyNode(),
      JAVA_HOME: '',
      DOCKER_HOST: `unix://${workspace}/none`,
    };
    const started = startProgram(process.execPath, [npmScript(), 'start', '--', '--port', String(port)], {
      cwd,
      env,
      detached: true,
    });
    const signalGroup = (signal: string) => process.kill(-started.child.pid, signal);
    onTestFinished(() => void (isAlive(started.child.pid) && signalGroup('SIGKILL')));

    await started.waitForOutput(/The cluster is ready/, INSTALL_TIMEOUT_MS);
    expect(started.output()).toMatch(/ZooKeeper .*embedded/);
    // A clone has testcontainers, so only the engine is missing.
    expect(started.output()).toContain('no Docker engine answers');
    expect(started.output()).not.toMatch(/\bwarn(ing)?\b/i);
    // npx keeps a link to the clone in its cache, which must not be the user's.
    const npxEnvironment = { ...env, npm_config_cache: join(workspace, 'cache') };
    const status = JSON.parse((await odradek(cwd, ['status', '--json'], { env: npxEnvironment })).stdout);
    expect(status).toMatchObject({
      healthy: true,
      bootstrapServers: [0, 1, 2].map((index) => `127.0.0.1:${port + index}`),
    });

    // Ctrl+C reaches the whole foreground process group.
    signalGroup('SIGINT');
    await started.exitCode;
    expect(started.output()).toContain('The cluster has stopped.');
    expect(status.brokers.filter(({ pid }) => isAlive(pid))).toEqual([]);
  },
);
