import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { itRunsClusters } from './installed-contract.ts';
import { createProject, node, pack, ROOT } from './support.ts';

let project: string;

beforeAll(async () => {
  project = await createProject([await pack(), 'jest@30', 'kafkajs@2.2.4']);
  cpSync(join(import.meta.dirname, 'fixtures'), project, { recursive: true });
});

itRunsClusters(() => project);

it('exports only what is documented', async () => {
  const { stdout } = await node(project, ['--print', "Object.keys(require('odradek')).sort().join()"]);
  expect(stdout.trim()).toBe('check,connectCluster,startCluster');
  expect(readFileSync(join(project, 'node_modules/odradek/dist/index.d.ts'), 'utf8')).not.toMatch(
    /from ['"]/,
  );
});

it.each([
  ['consumer.mts', ['--module', 'nodenext']],
  ['consumer.cts', ['--module', 'nodenext']],
  ['consumer.mts', ['--module', 'preserve', '--moduleResolution', 'bundler']],
])('has declarations that check in %s with %j', async (name, moduleFlags) => {
  const file = join('typescript', name);
  cpSync(join(project, 'typescript/consumer.ts'), join(project, file));
  const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
  const flags = ['--noEmit', '--strict', '--target', 'es2022', '--lib', 'es2022', ...moduleFlags];
  expect(await node(project, [compiler, ...flags, file], { mayFail: true })).toMatchObject({
    exitCode: 0,
    stdout: '',
  });
});

it.each([[[]], [['--detectOpenHandles']]])('serves a stock Jest project with flags %j', async (flags) => {
  const { stdout, stderr } = await node(project, ['node_modules/jest/bin/jest.js', ...flags]);
  expect(stderr).toMatch(/Tests:.* 2 passed.*2 total/);
  expect(stdout + stderr).not.toMatch(
    /open handle|did not exit|failed to exit|Cannot log after|OdradekWarning/,
  );
});
