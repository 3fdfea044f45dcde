import { exitCodeOfSignal, startBackend, type ClusterOptions, type LocalBackend } from '@odradek/cluster';
import { printable } from '@odradek/platform';
import { onAnyEnded } from './parents.ts';
import { registerCluster } from './registry.ts';
import { reportOn, type ClusterReport } from './report.ts';
import { withoutEcho } from './signals.ts';

export interface HostRequest {
  readonly options: ClusterOptions;
  readonly name: string | undefined;
  readonly hasDashboard: boolean;
  /** The cluster ends with the first of these processes. */
  readonly parentPids: readonly number[];
}

export interface Started {
  readonly report: ClusterReport;
  /** What the user should know about the start. */
  readonly notes: readonly string[];
}

function closeOnSignals(backend: LocalBackend, say: (line: string) => void): void {
  let isStopping = false;
  const listener = withoutEcho((signal) => {
    // The janitor does the killing.
    if (isStopping) process.exit(exitCodeOfSignal(signal));
    isStopping = true;
    say('Stopping the brokers, then ZooKeeper. Press Ctrl+C again to kill them.');
    void backend.close();
  });
  for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const) process.on(signal, listener);
}

/** Runs a cluster in this process until a signal, `odradek down` or the end of its parent ends it. */
export async function hostCluster(
  { options, name, hasDashboard, parentPids }: HostRequest,
  onStarted: (started: Started) => void,
  say: (line: string) => void,
): Promise<void> {
  // It loads while this process waits for the brokers.
  const dashboardModule = hasDashboard ? import('../dashboard/beside-cluster.ts') : undefined;
  const notes: string[] = [];
  let warn = (message: string): void => void notes.push(message);
  const backend = await startBackend(options, {
    stopsInOrder: true,
    onWarning: (message) => warn(printable(message)),
  });
  warn = say;
  notes.push(...backend.passedOverZooKeepers.map((reason) => `Looking for a real ZooKeeper: ${reason}.`));
  try {
    const dashboard = await (await dashboardModule)?.serveBeside(backend, options);
    registerCluster(backend, { name, dashboard, options });
    onAnyEnded(parentPids, () => void backend.close());
    closeOnSignals(backend, say);
    const report = await reportOn(backend, dashboard);
    onStarted({ report, notes });
    await backend.closed;
  } finally {
    await backend.close();
  }
}
