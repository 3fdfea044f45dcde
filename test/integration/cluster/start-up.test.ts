// What a broker loads before it runs its first line. A cluster pays for that in every process and thread.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { distFile } from '../../../packages/cluster/src/dist-file.ts';

/** Everything that a built file imports, and that those import in turn, but for `import()`. */
function importsOf(name: string, found = new Set<string>()): Set<string> {
  const source = readFileSync(distFile(name), 'utf8');
  for (const [, imported] of source.matchAll(/^(?:import |import .* from |\} from )"(.+)";$/gm)) {
    if (found.has(imported)) continue;
    found.add(imported);
    if (imported.startsWith('./')) importsOf(imported, found);
  }
  return found;
}

// An import would load the library where it is never used, and make Node scan a CommonJS one for its exports.
it.each([
  'cluster-broker.js',
  'cluster-control-thread.js',
  'cluster-fetcher-thread.js',
  'control-thread.js',
  'fetcher-thread.js',
])('%s loads each library at its first use', (name) => {
  const imports = [...importsOf(name)];
  expect(imports).toContain('node:net');
  expect(imports.filter((imported) => !/^(node:|\.\/)/.test(imported))).toEqual([]);
});

// An `import()` of a whole package, anywhere, keeps all that the package exports.
it("a broker's main thread does not load the controller", () => {
  const files = [...importsOf('cluster-broker.js')].filter((name) => name.startsWith('./'));
  const sources = files.flatMap((name) => JSON.parse(readFileSync(distFile(`${name}.map`), 'utf8')).sources);
  expect(sources).toContain('../packages/broker/src/broker.ts');
  expect(sources).not.toContain('../packages/controller/src/thread/control-thread.ts');
});
