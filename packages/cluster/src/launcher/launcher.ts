// A local cluster starts a dozen threads, which would each compile the same code as in the cluster before.
// Node's own compile cache is missing from Node 20, and keeps none of the functions that are compiled at first call.
import { Script } from 'node:vm';
import { CodeCache } from './code-cache.ts';
import { type Compile, requireWith } from './module-loader.ts';

/** Early, since a test's cluster may not live long, and again when the first requests have been served. */
const FIRST_SAVE_MS = 500;
const LAST_SAVE_MS = 2000;

/** Runs a CommonJS bundle. It, and the libraries that it loads as it starts, are compiled through the cache. */
export function launch(bundlePath: string): void {
  // Beside the code, so that whoever can write the one could have changed the other.
  let cache: CodeCache | undefined = new CodeCache(`${bundlePath}.${process.geteuid?.() ?? 'user'}.cache`);
  setTimeout(() => cache?.save(FIRST_SAVE_MS), FIRST_SAVE_MS).unref();
  setTimeout(() => {
    cache?.save(LAST_SAVE_MS);
    cache = undefined;
  }, LAST_SAVE_MS).unref();
  const compile: Compile = (path, source) =>
    cache?.compile(path, source) ?? new Script(source.toString(), { filename: path });
  requireWith(compile, bundlePath)(bundlePath);
}

/** Code that comes from the cache cannot use `import()`, so the build has it call this. */
export function importLibrary(name: string): Promise<unknown> {
  return import(name);
}
