import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Bundles the simulator's command into .cache/, and returns its path. A bundle starts and runs much faster. */
export async function bundleSimulator(name: string, plugins: Plugin[] = []): Promise<string> {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as {
    dependencies: object;
  };
  const outfile = join(ROOT, '.cache', `${name}.js`);
  await build({
    entryPoints: [join(ROOT, 'scripts/simulate/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    sourcemap: true,
    external: Object.keys(dependencies),
    logLevel: 'silent',
    plugins,
  });
  return outfile;
}
