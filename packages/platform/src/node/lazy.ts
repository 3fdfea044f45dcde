import { createRequire } from 'node:module';

/** Loads a library at first use, so that a thread that never needs it never pays for it. */
export function load(name: string): unknown {
  return createRequire(import.meta.url)(name);
}
