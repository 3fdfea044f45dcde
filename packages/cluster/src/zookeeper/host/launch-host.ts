import { fork } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { Worker } from 'node:worker_threads';
import { messageOf, UserError } from '@odradek/platform';
import { distFile } from '../../dist-file.ts';
import type { HostOrder, HostReport, HostWarning } from './host-protocol.ts';

export interface RunningHost {
  readonly port: number;
  /** False once ZooKeeper has ended, whoever ended it. */
  isRunning(): boolean;
  kill(): Promise<void>;
}

interface Launched {
  readonly events: EventEmitter;
  readonly release: () => void;
}

function launchThread(order: string): Launched {
  const worker = new Worker(distFile('zookeeper-thread.cjs'), { argv: [order], execArgv: [] });
  return { events: worker, release: () => worker.postMessage('end') };
}

function launchGuardian(order: string): Launched {
  // Detached, so that Ctrl+C does not end ZooKeeper before the brokers have shut down.
  const options = { execArgv: [], detached: true, windowsHide: true, stdio: 'ignore' as const };
  const child = fork(distFile('zookeeper-guardian.js'), [order], options);
  return {
    events: child,
    release: () => {
      if (child.connected) child.disconnect();
    },
  };
}

/** Resolves once ZooKeeper serves. */
export async function launchHost(
  order: HostOrder,
  onWarning: (message: string) => void,
): Promise<RunningHost> {
  const { events, release } = (order.kind === 'embedded' ? launchThread : launchGuardian)(
    JSON.stringify(order),
  );
  let isRunning = true;
  const exited = new Promise<HostReport>((resolve) => {
    events.on('error', (error: unknown) => resolve({ failure: messageOf(error) }));
    // A last message can be delivered after the exit.
    events.on('exit', () => setImmediate(resolve, { failure: 'its host ended' }));
  }).finally(() => (isRunning = false));
  const reported = new Promise<HostReport>((resolve) => {
    events.on('message', (message: HostReport | HostWarning) => {
      if ('warning' in message) onWarning(message.warning);
      else resolve(message);
    });
  });

  const report = await Promise.race([reported, exited]);
  if ('failure' in report) {
    await exited;
    throw new UserError(`The ${order.kind} ZooKeeper did not start: ${report.failure}`);
  }
  // A thread that throws has no other way to tell of it.
  events.on('error', (error: unknown) =>
    onWarning(`The ${order.kind} ZooKeeper has stopped: ${messageOf(error)}`),
  );
  return {
    port: report.port,
    isRunning: () => isRunning,
    kill: async () => {
      release();
      await exited;
    },
  };
}
