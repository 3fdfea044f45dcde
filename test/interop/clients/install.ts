import { createHash } from 'node:crypto';
import { cp, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedDirectory } from '../../../scripts/kafka/cache.ts';
import { runProgram } from '../../../scripts/kafka/run-program.ts';

export const DRIVERS = join(import.meta.dirname, 'drivers');
const INSTALL_TIMEOUT_MS = 280_000;

/** Returns the directory of the pinned packages, for PYTHONPATH. */
export async function installPythonPackages(
  requirements = join(DRIVERS, 'python/requirements.txt'),
): Promise<string> {
  const interpreter = (await runProgram('python3', ['--version'])).stdout;
  return cachedDirectory(`python-clients-${await digest([requirements], interpreter)}`, async (draft) => {
    const args = ['-m', 'pip', 'install', '--quiet', '--target', draft, '--requirement', requirements];
    await runProgram('python3', args, { timeoutMs: INSTALL_TIMEOUT_MS });
  });
}

/**
 * Returns a copy of the Node drivers, beside the pinned @platformatic/kafka. Two of its dependencies
 * ask for Node 22, so as a dependency of the project it would make every install on Node 20 warn.
 */
export async function installPlatformatic(): Promise<string> {
  const sources = join(DRIVERS, 'node');
  return cachedDirectory(`node-clients-${await digest(await filesIn(sources))}`, async (draft) => {
    await cp(sources, draft, { recursive: true });
    const args = ['ci', '--ignore-scripts', '--no-audit', '--no-fund'];
    await runProgram('npm', args, { cwd: draft, timeoutMs: INSTALL_TIMEOUT_MS });
  });
}

/** Returns the path of the program. */
export async function buildGoDriver(sources = join(DRIVERS, 'go')): Promise<string> {
  const files = await filesIn(sources);
  const program = 'driver.exe';
  const directory = await cachedDirectory(`go-clients-${await digest(files)}`, async (draft) => {
    const args = ['build', '-C', sources, '-buildvcs=false', '-o', join(draft, program)];
    await runProgram('go', args, { timeoutMs: INSTALL_TIMEOUT_MS });
  });
  return join(directory, program);
}

async function filesIn(directory: string): Promise<string[]> {
  return (await readdir(directory)).sort().map((name) => join(directory, name));
}

async function digest(files: readonly string[], salt = ''): Promise<string> {
  const hash = createHash('sha256').update(salt);
  for (const file of files) hash.update(await readFile(file));
  return hash.digest('hex').slice(0, 12);
}
