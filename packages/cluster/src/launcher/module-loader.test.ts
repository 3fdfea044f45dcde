import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Script } from 'node:vm';
import { expect, it, onTestFinished } from 'vitest';
import { type Compile, requireWith } from './module-loader.ts';

function project(files: Record<string, string>) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'odradek-test-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
  const compiled: string[] = [];
  const compile: Compile = (path, source) => {
    const script = new Script(source.toString());
    compiled.push(relative(root, path));
    return script;
  };
  return { compiled, require: requireWith(compile, join(root, 'main.cjs')) };
}

it("compiles a library's files once each, in a circle and through `createRequire` too", () => {
  const { compiled, require } = project({
    'bundle.cjs': `module.exports = require('node:module').createRequire(__filename)('library');`,
    'node_modules/library/index.js': `exports.name = 'library'; exports.part = require('./part');`,
    'node_modules/library/part.js': `module.exports = [require('./index.js').name, require('./folder')];`,
    'node_modules/library/folder/index.js': `module.exports = 'folder'; // No line break follows.`,
  });
  expect(require('./bundle.cjs')).toEqual({ name: 'library', part: ['library', 'folder'] });
  expect(require('library')).toBe(require('./bundle.cjs'));
  expect(compiled).toHaveLength(4);
});

it('leaves to Node what is no plain script', () => {
  const { compiled, require } = project({
    'data.json': '1',
    'command.js': '#!/usr/bin/env node\nmodule.exports = 2;',
    'importer.js': `module.exports = 3; () => import('node:os');`,
  });
  expect(['./data', './command', './importer'].map((name) => require(name))).toEqual([1, 2, 3]);
  expect(compiled).toEqual([]);
});

it('fails each time for a module that is missing or throws', () => {
  const { require } = project({ 'broken.js': `throw new Error('broken');` });
  for (let round = 0; round < 2; round++) {
    expect(() => require('./broken')).toThrow('broken');
    expect(() => require('./missing')).toThrow('Cannot find module');
  }
});
