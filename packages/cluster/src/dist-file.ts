import { fileURLToPath } from 'node:url';

/** The path of a built entry point. Child processes run built code even when the caller runs from source. */
export function distFile(name: string): string {
  const directory = import.meta.url.endsWith('.ts') ? '../../../dist/' : './';
  return fileURLToPath(new URL(directory + name, import.meta.url));
}
