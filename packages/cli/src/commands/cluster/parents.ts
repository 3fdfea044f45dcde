import { readFileSync } from 'node:fs';
import { UserError } from '@odradek/platform';

const WATCH_INTERVAL_MS = 200;

/** Undefined where there is no /proc. */
function describeProcess(pid: number): { name: string; state: string; parentPid: number } | undefined {
  try {
    const [, name = '', state = '', parent] =
      /\((.*)\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
    return { name, state, parentPid: Number(parent) };
  } catch {
    return undefined;
  }
}

/** A zombie has ended, though nobody has collected its exit code. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') return false;
  }
  return describeProcess(pid)?.state !== 'Z';
}

/** npx runs a command through itself and a shell. Killing one of the three leaves the others. */
export function findNpx(): { launcherPids: number[]; callerPid: number } {
  const launcherPids = [process.ppid];
  let current = describeProcess(process.ppid);
  if (current && /^\w*sh$/.test(current.name)) {
    launcherPids.push(current.parentPid);
    current = describeProcess(current.parentPid);
  }
  return current?.name.startsWith('npm exec')
    ? { launcherPids, callerPid: current.parentPid }
    : { launcherPids: [], callerPid: process.ppid };
}

/** The processes that --exit-with-parent means. After --detach, npx ends at once. */
export function findParents(flag: number | true | undefined, isDetached: boolean): number[] {
  if (flag === undefined) return [];
  const { launcherPids, callerPid } = findNpx();
  const pid = flag === true ? callerPid : flag;
  // A parent outside this container has the id 0.
  if (pid === 0 || !isAlive(pid)) throw new UserError(`There is no process ${pid} to exit with.`);
  return isDetached ? [pid] : [pid, ...launcherPids];
}

/** No system tells a process of another's end in a way that Node can hear, so this looks. */
export function onAnyEnded(pids: readonly number[], listener: () => void): void {
  if (pids.length === 0) return;
  const timer = setInterval(() => {
    if (pids.every(isAlive)) return;
    clearInterval(timer);
    listener();
  }, WATCH_INTERVAL_MS).unref();
}
