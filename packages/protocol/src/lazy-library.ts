import { createRequire } from 'node:module';

/**
 * Loads a library at its first use, and synchronously, which `import()` cannot do. Native libraries cost
 * start-up time and memory in every thread, and most runs use one codec or none.
 */
export function lazyLibrary(name: string): () => unknown {
  let library: unknown;
  return () => (library ??= createRequire(import.meta.url)(name) as unknown);
}
