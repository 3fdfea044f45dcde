import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { TestContext } from 'vitest';
import { temporaryDirectory } from '../integration/zookeeper/support.ts';
import { freePortRange } from '../support/processes.ts';

export const prometheusFile = (name: string) =>
  fileURLToPath(new URL(`../../docker/prometheus/${name}`, import.meta.url));

/** The names of the brokers' metrics that the alert rules read. */
export function metricsInAlerts(): string[] {
  return [...new Set(readFileSync(prometheusFile('alerts.yml'), 'utf8').match(/\b(kafka|odradek)_\w+/g))];
}

/** Runs Prometheus on the shipped configuration. Returns a function that gives a query's values. */
export async function startPrometheus(context: TestContext) {
  const address = `127.0.0.1:${await freePortRange(1)}`;
  const flags = [
    `--config.file=${prometheusFile('prometheus.yml')}`,
    `--storage.tsdb.path=${temporaryDirectory(context)}`,
    `--web.listen-address=${address}`,
  ];
  const server = spawn('prometheus', flags, { stdio: 'ignore' });
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  context.onTestFinished(async () => {
    server.kill('SIGKILL');
    await exited;
  });
  return async (expression: string): Promise<number[]> => {
    const response = await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`);
    return (await response.json()).data.result.map(({ value }) => Number(value[1]));
  };
}
