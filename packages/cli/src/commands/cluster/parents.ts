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

/** npx runs a command through itself and a shell, and both outlive whoever called it. */
function withCallerOfNpx(parentPid: number): number[] {
  const pids = [parentPid];
  let current = describeProcess(parentPid);
  if (current && /^\w*sh$/.test(current.name)) {
    pids.push(current.parentPid);
    current = describeProcess(current.parentPid);
  }
  // A parent outside this container has the id 0.
  return current?.name.startsWith('npm exec') && current.parentPid > 0
    ? [...pids, current.parentPid]
    : [parentPid];
}

/** The processes that --exit-with-parent means. */
export function findParents(flag: number | true | undefined): number[] {
  if (flag === undefined) return [];
  if (flag === true) return withCallerOfNpx(process.ppid);
  if (!isAlive(flag)) throw new UserError(`There is no process ${flag} to exit with.`);
  return [flag];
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
