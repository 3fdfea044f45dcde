import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from './eventually.ts';

export const makeTemporaryDirectory = () => realpathSync(mkdtempSync(join(tmpdir(), 'odradek-test-')));

/** A zombie counts as dead: in a container, nobody may be there to reap an orphan. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer();
  const isBound = await once(server.listen(port, '127.0.0.1'), 'listening').then(
    () => (server.address() as AddressInfo).port === port,
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  return isBound;
}

/** The first of `count` free ports in a row, below the range from which the system hands ports out. */
export async function freePortRange(count: number): Promise<number> {
  for (;;) {
    const first = 10_000 + Math.floor(Math.random() * 2000);
    const ports = Array.from({ length: count }, (_, index) => first + index);
    if ((await Promise.all(ports.map(isFree))).every(Boolean)) return first;
  }
}

/** A program that goes on running while the test watches its output. The caller ends it. */
export function startProgram(command: string, args: readonly string[], options: SpawnOptions = {}) {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  let hasEnded = false;
  const exitCode = once(child, 'close').then(([code]) => {
    hasEnded = true;
    return code as number | null;
  });

  async function waitForOutput(pattern: RegExp, timeoutMs = 60_000): Promise<RegExpExecArray> {
    await eventually(() => {
      if (!hasEnded && !pattern.test(output)) throw new Error(`No ${pattern} in:\n${output}`);
    }, timeoutMs);
    const match = pattern.exec(output);
    if (!match) throw new Error(`${command} ended before it printed ${pattern}:\n${output}`);
    return match;
  }

  return { child, exitCode, output: () => output, waitForOutput };
}
