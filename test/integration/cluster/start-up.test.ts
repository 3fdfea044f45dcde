// What a broker loads before it runs its first line. A cluster pays for that in every process and thread.
import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { distFile } from '../../../packages/cluster/src/dist-file.ts';

const BROKER_BUNDLES = ['cluster-broker', 'cluster-control-thread', 'cluster-fetcher-thread'].map(
  (name) => `${name}.bundle.cjs`,
);

/** What a built file imports or requires at its top level. */
function importsOf(name: string): string[] {
  const statements = /^(?:import |import .* from |\} from |var .*\brequire\()"(.+)"(?:\).*)?;$/gm;
  return Array.from(readFileSync(distFile(name), 'utf8').matchAll(statements), ([, imported]) => imported);
}

// An import would load the library where it is never used, and make Node scan a CommonJS one for its exports.
it.each([...BROKER_BUNDLES, 'control-thread.js', 'fetcher-thread.js'])(
  '%s loads each library at its first use',
  (name) => {
    const imports = importsOf(name);
    expect(imports).toContain('node:net');
    expect(imports.filter((imported) => !imported.startsWith('node:'))).toEqual([]);
  },
);

// An `import()` of a whole package, anywhere, keeps all that the package exports.
it("a broker's main thread does not load the controller", () => {
  const { sources } = JSON.parse(readFileSync(distFile('cluster-broker.bundle.cjs.map'), 'utf8'));
  expect(sources).toContain('../packages/broker/src/broker.ts');
  expect(sources).not.toContain('../packages/controller/src/thread/control-thread.ts');
});

it.each([...BROKER_BUNDLES, 'zookeeper-thread.bundle.cjs'])('%s suits the code cache', (name) => {
  const source = readFileSync(distFile(name));
  expect(source.includes('import('), 'The launcher would leave it to Node').toBe(false);
  expect(isAscii(source), 'One other character, as in a regular expression, doubles its memory').toBe(true);
});
