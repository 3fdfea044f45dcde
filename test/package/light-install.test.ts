// The package alone in a project: what it weighs, and where it must start.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createEmptyProject, node, npm, odradek, pack, ROOT, userEnvironment } from './support.ts';

const MAX_PACKAGE_COUNT = 70;
const MAX_INSTALLED_BYTES = 35_000_000;
const INSTALL_ADVICE = 'npm install --save-dev testcontainers';
const UP = ['up', '--detach', '--port', '0', '--brokers', '1', '--no-dashboard'];

let tarball: string;
let project: string;
let installOutput: string;

beforeAll(async () => {
  tarball = await pack();
  project = createEmptyProject('alone');
  const { stdout, stderr } = await npm(project, ['install', '--loglevel', 'warn', tarball]);
  installOutput = stdout + stderr;
});

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const filesIn = (directory: string) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** An environment in which every process and thread runs `code` first. */
function preloading(name: string, code: string) {
  const path = join(project, `${name}.cjs`);
  writeFileSync(path, code);
  return { ...userEnvironment, NODE_OPTIONS: `--require ${JSON.stringify(path)}` };
}

it('installs few packages and few bytes, with no warning and no script', () => {
  const packages = Object.entries(readJson(project, 'node_modules/.package-lock.json').packages);
  const sizes = filesIn(join(project, 'node_modules')).map((path) => statSync(path).size);
  expect(packages.length).toBeLessThanOrEqual(MAX_PACKAGE_COUNT);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(MAX_INSTALLED_BYTES);
  expect(packages.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);
  expect(installOutput).not.toMatch(/warn/i);
});

it('ships each source file once, but for the threads and the CommonJS entry', () => {
  const sources = filesIn(join(project, 'node_modules/odradek/dist'))
    .filter((path) => path.endsWith('.js.map') && !path.endsWith('-thread.js.map'))
    .flatMap((path) => readJson(path).sources);
  expect(sources.length).toBeGreaterThan(0);
  expect(sources.sort().filter((source, index) => source === sources[index + 1])).toEqual([]);
});

describe('without testcontainers', () => {
  it('`auto` says why it passes over Docker', async () => {
    onTestFinished(async () => void (await odradek(project, ['down'])));
    const { stdout, stderr } = await odradek(project, UP, {
      env: { ...userEnvironment, ZOOKEEPER_HOME: project },
    });
    expect(stdout + stderr).toMatch(/Looking for a real ZooKeeper: Docker needs the package testcontainers/);
  });

  it('asking for Docker names what to install', async () => {
    expect(await odradek(project, [...UP, '--zookeeper', 'docker'], { mayFail: true })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(INSTALL_ADVICE),
    });
  });

  it('a data directory that was made with Docker names what to install', async () => {
    const directory = join(project, 'data');
    await odradek(project, [...UP, '--zookeeper', 'embedded', '--data-dir', directory]);
    await odradek(project, ['down']);
    writeFileSync(join(directory, 'zookeeper.json'), JSON.stringify({ version: 1, kind: 'docker' }));
    expect(await odradek(project, [...UP, '--data-dir', directory], { mayFail: true })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(INSTALL_ADVICE),
    });
  });
});

describe('on musl', () => {
  it('has a build of each native package that has one for glibc', () => {
    const names = Object.keys(readJson(project, 'package-lock.json').packages);
    const forGlibc = names.filter((name) => /linux-(x64|arm64)-gnu$/.test(name));
    expect(forGlibc).not.toEqual([]);
    expect(names).toEqual(expect.arrayContaining(forGlibc.map((name) => name.replace(/gnu$/, 'musl'))));
    const addons = filesIn(join(project, 'node_modules')).filter((path) => path.endsWith('.node'));
    expect(addons.filter((path) => !/fs-native-extensions|crc32|lz4-napi|snappy/.test(path))).toEqual([]);
  });

  it('locks its directories where fs-native-extensions takes the system for Alpine', async () => {
    const env = preloading(
      'alpine',
      `const fs = require('node:fs');
       const { existsSync } = fs;
       fs.existsSync = (path) => path === '/etc/alpine-release' || existsSync(path);`,
    );
    const program = `
      const options = { brokers: 1, dataDirectory: 'locked' };
      const { startCluster } = require('odradek');
      startCluster(options).then(async (cluster) => {
        await startCluster(options).catch((error) => console.log(error.message));
        await cluster.close();
      });`;
    expect((await node(project, ['--eval', program], { env })).stdout).toContain(
      'Another cluster is running in',
    );
  });
});

it('starts under Yarn PnP', async () => {
  const cwd = createEmptyProject('yarn');
  const env = {
    ...userEnvironment,
    YARN_NODE_LINKER: 'pnp',
    YARN_NPM_REGISTRY_SERVER: (await npm(cwd, ['config', 'get', 'registry'])).stdout.trim(),
    YARN_GLOBAL_FOLDER: join(process.env.ODRADEK_CACHE_DIR ?? join(ROOT, '.cache'), 'yarn'),
    YARN_ENABLE_TELEMETRY: 'false',
    YARN_NPM_MINIMAL_AGE_GATE: '0',
  };
  const yarn = (...args: string[]) =>
    node(cwd, [join(ROOT, 'node_modules/@yarnpkg/cli-dist/bin/yarn.js'), ...args], { env });
  await yarn('add', `odradek@file:${tarball}`);
  writeFileSync(
    join(cwd, 'main.mjs'),
    `import { startCluster } from 'odradek';
     const cluster = await startCluster({ brokers: 2, dataDirectory: 'data', topics: [{ name: 'orders' }] });
     console.log(cluster.bootstrapServers.length);
     await cluster.close();`,
  );
  expect((await yarn('node', 'main.mjs')).stdout).toBe('2\n');
});

it('shows why the embedded ZooKeeper failed while the brokers started', async () => {
  onTestFinished(async () => void (await odradek(project, ['down'])));
  const env = preloading(
    'failing-zookeeper',
    `if (process.argv.join().includes('"kind":"embedded"')) {
       const { prototype } = require('node:net').Server;
       const { emit } = prototype;
       prototype.emit = function (event, ...args) {
         if (event === 'connection') throw new Error('the real cause');
         return emit.call(this, event, ...args);
       };
     }`,
  );
  const flags = ['--zookeeper', 'embedded', '--override', 'zookeeper.connection.timeout.ms=500'];
  expect(await odradek(project, [...UP, ...flags], { env, mayFail: true })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('The embedded ZooKeeper has stopped: the real cause'),
  });
});
