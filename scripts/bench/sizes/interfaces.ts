// The ways to call an operation of the cluster's table.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Backend, Cluster, OperationName } from '@odradek/cluster';
import { flagName } from '../../../packages/cli/src/commands/admin/common/usage.ts';
import { isBrokerAction } from '../../../packages/cli/src/commands/operations/broker-actions.ts';
import { OFFERED_BY, VIEWS } from '../../../packages/cli/src/commands/operations/views.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

export type Time = (feature: string, action: () => Promise<unknown>) => Promise<void>;

/** Undefined where the interface offers the operation in another shape. */
export type Prepare = (name: OperationName, input: object) => (() => Promise<unknown>) | undefined;

/** Rejects unless the command succeeds. */
export async function odradek({ address }: Cluster, args: readonly string[], input = ''): Promise<string> {
  const env = { PATH: process.env.PATH, ODRADEK_ADDRESS: address };
  const running = promisify(execFile)(process.execPath, [CLI, ...args], { env, maxBuffer: Infinity });
  running.child.stdin?.end(input);
  return (await running).stdout;
}

function toArguments(name: OperationName, input: object): string[] {
  const { command = flagName(name).slice(2), positional = isBrokerAction(name) ? ['broker'] : [] } =
    VIEWS[name] ?? {};
  const words = Object.entries(input).flatMap(([field, value]) =>
    positional.includes(field) ? String(value) : [flagName(field), String(value)],
  );
  return [name === 'requests' ? 'trace' : command, ...words];
}

export function interfacesOf(backend: Backend, cluster: Cluster): Record<string, Prepare> {
  return {
    Library(name, input) {
      // The other handles only pass their arguments on.
      if (name !== 'produce') return () => backend.call(name, input);
      const { topic, records } = input as { topic: string; records: string[] };
      return () => cluster.produce(topic, records);
    },
    'HTTP API'(name, input) {
      const body = JSON.stringify(input);
      return async () => {
        const response = await fetch(`${cluster.address}/${name}`, { method: 'POST', body });
        const text = await response.text();
        assert(response.ok, text);
      };
    },
    'Command line': (name, input) =>
      OFFERED_BY[name] ? undefined : () => odradek(cluster, toArguments(name, input)),
  };
}
