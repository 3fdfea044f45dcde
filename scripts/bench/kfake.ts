import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { BenchCluster } from './cluster.ts';

/** franz-go's fake cluster: one process that answers as three brokers, and keeps one copy of each log in memory. */
export async function startKfake(driver: string): Promise<BenchCluster> {
  const child = spawn(driver, ['kfake'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const refuse = () => Promise.reject(new Error("kfake's brokers start and stop only together"));
  for await (const line of createInterface(child.stdout)) {
    return {
      brokers: line
        .split(',')
        .map((address, id) => ({ id, address, pid: child.pid, start: refuse, kill: refuse, stop: refuse })),
      async close() {
        child.kill('SIGKILL');
        await closed;
      },
    };
  }
  throw new Error('kfake ended before it listened');
}
