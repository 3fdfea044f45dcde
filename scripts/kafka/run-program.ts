import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';

export interface RunOptions {
  /** Written to the program's standard input, which is then closed. */
  input?: string | Buffer;
  /** The program is killed after this long, and the call fails. The default is 100 s. */
  timeoutMs?: number;
  /** Return a non-zero exit code instead of failing on it. */
  mayFail?: boolean;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export interface RunResult {
  exitCode: number;
  stdout: string;
  stdoutBytes: Buffer;
  stderr: string;
}

const QUOTED_OUTPUT_CHARACTERS = 3000;

/** Runs a program to its end. A failure quotes the command and the end of its output. */
export async function runProgram(
  command: string,
  args: readonly string[],
  { input, timeoutMs = 100_000, mayFail = false, cwd, env }: RunOptions = {},
): Promise<RunResult> {
  const child = spawn(command, args, { cwd, env, timeout: timeoutMs, killSignal: 'SIGKILL' });
  // A program may exit without reading its input; its exit code tells whether that is a failure.
  child.stdin.on('error', () => undefined).end(input);
  const [stdoutBytes, stderr] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const stdout = stdoutBytes.toString();
  const { exitCode, signalCode } = child;
  if (exitCode === 0 || (exitCode !== null && mayFail)) return { exitCode, stdout, stdoutBytes, stderr };

  const ending = child.killed ? `did not end in ${timeoutMs} ms` : `ended with ${exitCode ?? signalCode}`;
  const output = [stdout, stderr].map((stream) => stream.slice(-QUOTED_OUTPUT_CHARACTERS));
  throw new Error([`${command} ${args.join(' ')} ${ending}`, ...output].join('\n'));
}
