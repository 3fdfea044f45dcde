import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { distFile } from '../dist-file.ts';

/** Runs a built entry point in a process group of its own, so that Ctrl+C reaches only its parent. */
export function spawnEntryPoint(name: string, stdio: StdioOptions, env = process.env): ChildProcess {
  return spawn(process.execPath, [distFile(name)], { stdio, detached: true, windowsHide: true, env });
}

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

/** For a child that dials no TLS server. Reading extra certificates can be most of Node's start-up. */
export function withoutExtraCertificates(): NodeJS.ProcessEnv {
  return { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
}
