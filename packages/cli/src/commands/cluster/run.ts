import {
  type Application,
  CannotRunError,
  createClusterHandle,
  type LocalBackend,
  startApplication,
  startBackend,
} from '@odradek/cluster';
import { messageOf, printableLines } from '@odradek/platform';
import { notify } from '../admin/common/output.ts';
import { hideSecretArguments } from '../hide-arguments.ts';
import { findNpx, onAnyEnded } from './parents.ts';
import { registerCluster } from './registry.ts';
import type { RunFlags } from './start-flags.ts';
import { withoutEcho } from './signals.ts';
import { readStartOptions } from './start-options.ts';

const ECHOED_SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const OTHER_SIGNALS = ['SIGHUP', 'SIGQUIT', 'SIGUSR2', 'SIGWINCH', 'SIGCONT'] as const;

/** The command is outside the terminal's process group, so it hears only what is passed on. */
function passSignalsTo(application: Application): void {
  const pass = (signal: NodeJS.Signals): void => application.signal(signal);
  for (const signal of ECHOED_SIGNALS) process.on(signal, withoutEcho(pass));
  for (const signal of OTHER_SIGNALS) process.on(signal, pass);
  // Ctrl+Z. A process group without a terminal ignores SIGTSTP.
  process.on('SIGTSTP', () => {
    pass('SIGSTOP');
    process.kill(process.pid, 'SIGSTOP');
  });
}

async function runBeside(
  backend: LocalBackend,
  command: readonly [string, ...string[]],
  launcherPids: readonly number[],
): Promise<number> {
  try {
    const application = await startApplication(createClusterHandle(backend), command, 'inherit');
    passSignalsTo(application);
    onAnyEnded(launcherPids, () => application.signal('SIGKILL'));
    return await application.exitCode;
  } catch (error) {
    if (!(error instanceof CannotRunError)) throw error;
    notify(`odradek: ${error.message}`);
    return error.exitCode;
  }
}

/** The command's exit code stands, whatever happens here. */
async function printReport(backend: LocalBackend, directory: string | true): Promise<void> {
  try {
    const report = await createClusterHandle(backend).report(directory === true ? {} : { directory });
    process.stderr.write(printableLines(`\n${report}`));
  } catch (error) {
    notify(`odradek: No report: ${messageOf(error)}`);
  }
}

/** Standard output is the command's alone. Until it starts, a signal ends this process, and the janitor cleans up. */
export async function run(command: readonly [string, ...string[]], flags: RunFlags): Promise<void> {
  hideSecretArguments('run');
  const { launcherPids } = findNpx();
  const options = await readStartOptions(flags, {});
  const backend = await startBackend(options, { onWarning: notify });
  try {
    const dashboard =
      flags.dashboard &&
      (await (await import('../dashboard/beside-cluster.ts')).serveBeside(backend, options));
    if (dashboard) notify(`Dashboard  ${dashboard}`);
    // Without a name it stays private, so that a command in another terminal cannot hit a test's cluster.
    if (flags.name !== undefined) registerCluster(backend, { name: flags.name, dashboard, options });
    process.exitCode = await runBeside(backend, command, launcherPids);
    if (process.exitCode !== 0 && flags.report) await printReport(backend, flags.report);
  } finally {
    await backend.close();
  }
}
