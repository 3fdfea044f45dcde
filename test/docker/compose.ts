import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll } from 'vitest';

export const IMAGE = 'odradek:local';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Returns standard output. A failure carries `code` and `stderr`. */
export async function docker(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)('docker', args, { cwd: root, maxBuffer: 64 * 1024 * 1024 });
  return stdout.trim();
}

/** Quick when nothing has changed. */
export async function buildImage(): Promise<void> {
  await docker('compose', 'build');
}

export type Compose = (...args: string[]) => Promise<string>;

/** The project's name leaves a developer's own volumes alone. */
export function composeCommand(name: string, files: readonly string[]): Compose {
  const options = ['--project-name', name, ...files.flatMap((file) => ['--file', file])];
  return (...args) => docker('compose', ...options, ...args);
}

export async function printLogs(compose: Compose): Promise<void> {
  const lines = (await compose('logs', '--tail', '40')).split('\n');
  console.error(lines.filter((line) => !line.includes('INFO org.apache')).join('\n'));
}

/** Up for the tests of a suite. */
export function composeProject(...files: string[]): Compose {
  const compose = composeCommand('odradek-test', files);
  beforeAll(async () => {
    await compose('up', '--wait').catch(async (error) => {
      await printLogs(compose);
      throw error;
    });
  });
  afterEach(({ task }) => (task.result?.state === 'fail' ? printLogs(compose) : undefined));
  afterAll(async () => void (await compose('down', '--volumes', '--timeout', '0')));
  return compose;
}
