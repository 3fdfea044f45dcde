import type { ChildProcess } from 'node:child_process';

/** Keeps a child out of the terminal's process group, so that Ctrl+C reaches only its parent. */
export const OWN_PROCESS_GROUP = { detached: true, windowsHide: true } as const;

/** Resolves with how the process ended, also if it could not be spawned. */
export function whenEnded(child: ChildProcess): Promise<string> {
  // A write to a child that has just died fails, and the exit says it all.
  child.stdin?.on('error', () => undefined);
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => resolve(signal ?? `exit code ${String(code)}`));
    child.on('error', (error) => {
      if (child.pid === undefined) resolve(error.message);
    });
  });
}
