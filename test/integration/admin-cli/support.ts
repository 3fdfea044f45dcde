import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import type { Cluster, ClusterOptions } from '@odradek/cluster';
import { startTestCluster } from '../../support/cluster.ts';
import { makeTemporaryDirectory } from '../../support/processes.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

/** One cluster for the file, and the `odradek` command aimed at it. A command line is split at its spaces. */
export function useCommandLine(options: ClusterOptions = {}) {
  let cluster: Cluster;
  let directory: string;
  const running = new Set<ReturnType<typeof spawn>>();

  beforeAll(async () => {
    directory = makeTemporaryDirectory();
    cluster = await startTestCluster({ overrides: { 'auto.leader.rebalance.enable': false }, ...options });
  });
  afterEach(() => running.forEach((child) => child.kill('SIGKILL')));
  afterAll(() => rmSync(directory, { recursive: true, force: true }));

  function start(line: string, variables = {}) {
    const env = {
      ...process.env,
      ODRADEK_HOME: directory,
      ODRADEK_ADDRESS: cluster.address,
      ODRADEK_BOOTSTRAP_SERVER: cluster.bootstrapServers.join(),
      ODRADEK_ZOOKEEPER: cluster.zookeeper.connectString,
      ...variables,
    };
    const child = spawn(process.execPath, [CLI, ...line.split(' ')], { env, cwd: directory });
    running.add(child);
    // A command that fails may leave its input unread.
    child.stdin.on('error', () => undefined);
    const result = Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')]).then(
      ([bytes, stderr]) => {
        running.delete(child);
        return { exitCode: child.exitCode, bytes, stdout: bytes.toString(), stderr };
      },
    );
    return { child, result };
  }

  function run(line: string, input: string | Buffer = '') {
    const { child, result } = start(line);
    child.stdin.end(input);
    return result;
  }

  async function succeed(line: string, input?: string | Buffer) {
    const result = await run(line, input);
    expect(result.exitCode, `odradek ${line}\n${result.stderr}`).toBe(0);
    return result;
  }

  return {
    cluster: () => cluster,
    start,
    run,
    succeed,
    output: async (line: string, input?: string | Buffer) => (await succeed(line, input)).stdout,
    json: async (line: string, input?: string | Buffer) =>
      JSON.parse((await succeed(`${line} --json`, input)).stdout),
    writeFile: (name: string, content: string | Buffer) => writeFileSync(join(directory, name), content),
    /** A mistake gets one line, and no stack trace. */
    async fail(line: string, exitCode: number, message: string | RegExp, input?: string | Buffer) {
      const result = await run(line, input);
      expect(result.stderr).toMatch(message);
      expect(result.stderr).toMatch(/^[^\n]+\n$/);
      expect(result.exitCode).toBe(exitCode);
    },
  };
}

export const numberedLines = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, index) => `${from + index}\n`).join('');
