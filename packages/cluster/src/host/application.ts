import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { messageOf, UserError } from '@odradek/platform';
import type { Cluster } from '../api.ts';
import { Janitor } from './janitor.ts';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';
/** A shell reports a death by signal as this plus the signal's number. */
const SIGNAL_EXIT_CODE_BASE = 128;

export class CannotRunError extends UserError {
  override readonly name = 'CannotRunError';
  /** As a shell has it: 127 for a program that is not found, and 126 for one that cannot be run. */
  readonly exitCode: number;

  constructor(program: string, cause: unknown) {
    const isMissing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    super(`Cannot run ${program}: ${isMissing ? 'there is no such program' : messageOf(cause)}.`, { cause });
    this.exitCode = isMissing ? 127 : 126;
  }
}

/** One run of a user's command, with the processes that it starts. */
export interface Application {
  readonly child: ChildProcess;
  /** Resolves once the command has ended, and whatever it left running has been killed. */
  readonly exitCode: Promise<number>;
  /** Reaches all its processes, as a terminal's signals do. Does nothing once the command has ended. */
  signal(signal: NodeJS.Signals): void;
}

export function exitCodeOfSignal(signal: NodeJS.Signals): number {
  return SIGNAL_EXIT_CODE_BASE + constants.signals[signal];
}

function environmentFor({ bootstrapServers, address }: ApplicationTarget): NodeJS.ProcessEnv {
  return {
    ...process.env,
    KAFKA_BOOTSTRAP_SERVERS: bootstrapServers.join(),
    ODRADEK_ADDRESS: address,
    // These would send the application's `odradek` commands to some other cluster.
    ODRADEK_BOOTSTRAP_SERVER: undefined,
    ODRADEK_ZOOKEEPER: undefined,
    ODRADEK_COMMAND_CONFIG: undefined,
  };
}

type ApplicationTarget = Pick<Cluster, 'bootstrapServers' | 'address'>;

/**
 * Runs a command beside a cluster, without a shell. It gets a process group of its own, so that a signal
 * reaches what it has started too, and a janitor, which kills that group however this process ends.
 */
export async function startApplication(
  cluster: ApplicationTarget,
  [program, ...args]: readonly [string, ...string[]],
  stdio: StdioOptions,
): Promise<Application> {
  const janitor = new Janitor();
  let child: ChildProcess;
  try {
    child = spawn(program, args, { stdio, env: environmentFor(cluster), detached: HAS_PROCESS_GROUPS });
    janitor.watchProcess(child, { withGroup: HAS_PROCESS_GROUPS });
    await once(child, 'spawn');
  } catch (error) {
    await janitor.dismiss();
    throw new CannotRunError(program, error);
  }

  let hasEnded = false;
  function signal(name: NodeJS.Signals): void {
    // The system may have given its id to another process.
    if (hasEnded || child.pid === undefined) return;
    try {
      process.kill(HAS_PROCESS_GROUPS ? -child.pid : child.pid, name);
    } catch {
      // None of its processes is left.
    }
  }

  const exitCode = new Promise<number>((resolve) => {
    child.once('exit', (code, fatalSignal) => {
      if (HAS_PROCESS_GROUPS) signal('SIGKILL');
      hasEnded = true;
      resolve(code ?? exitCodeOfSignal(fatalSignal ?? 'SIGKILL'));
    });
  }).finally(() => janitor.dismiss());
  return { child, exitCode, signal };
}
