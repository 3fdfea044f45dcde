import { startBackend, type ClusterOptions, type LocalBackend } from '@odradek/cluster';
import { printable } from '@odradek/platform';
import { registerCluster } from './registry.ts';
import { reportOn, type ClusterReport } from './report.ts';

const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;
/** npm passes on a signal that the terminal has sent to both of us, so one Ctrl+C can arrive twice. */
const SIGNAL_ECHO_MS = 500;

export interface HostRequest {
  readonly options: ClusterOptions;
  readonly hasDashboard: boolean;
}

export interface Started {
  readonly report: ClusterReport;
  /** What the user should know about the start. */
  readonly notes: readonly string[];
}

function closeOnSignals(backend: LocalBackend, say: (line: string) => void): void {
  let firstSignalAtMs: number | undefined;
  for (const [signal, exitCode] of Object.entries(SIGNALS)) {
    process.on(signal, () => {
      if (firstSignalAtMs === undefined) {
        firstSignalAtMs = performance.now();
        say('Stopping the brokers, then ZooKeeper. Press Ctrl+C again to kill them.');
        void backend.close();
      } else if (performance.now() - firstSignalAtMs > SIGNAL_ECHO_MS) {
        // The janitor does the killing.
        process.exit(exitCode);
      }
    });
  }
}

/** Runs a cluster in this process until a signal or `odradek down` ends it. */
export async function hostCluster(
  { options, hasDashboard }: HostRequest,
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
    registerCluster(backend, dashboard);
    closeOnSignals(backend, say);
    const report = await reportOn(backend, dashboard);
    onStarted({ report, notes });
    await backend.closed;
  } finally {
    await backend.close();
  }
}
