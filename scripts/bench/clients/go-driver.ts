import { join } from 'node:path';
import { buildGoDriver } from '../../../test/interop/clients/install.ts';

/** The path of the program, which is built on first use. */
export function goDriver(): Promise<string> {
  return buildGoDriver(join(import.meta.dirname, 'go'));
}
