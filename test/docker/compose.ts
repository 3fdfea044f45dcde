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

export type Compose = (...args: string[]) => Promise<string>;

/** Up for the tests of a suite, under a project name that leaves a developer's own volumes alone. */
export function composeProject(...files: string[]): Compose {
  const options = ['--project-name', 'odradek-test', ...files.flatMap((file) => ['--file', file])];
  const compose: Compose = (...args) => docker('compose', ...options, ...args);
  const printLogs = async () => {
    const lines = (await compose('logs', '--tail', '40')).split('\n');
    console.error(lines.filter((line) => !line.includes('INFO org.apache')).join('\n'));
  };
  beforeAll(async () => {
    await compose('up', '--wait').catch(async (error) => {
      await printLogs();
      throw error;
    });
  });
  afterEach(({ task }) => (task.result?.state === 'fail' ? printLogs() : undefined));
  afterAll(async () => void (await compose('down', '--volumes', '--timeout', '0')));
  return compose;
}
