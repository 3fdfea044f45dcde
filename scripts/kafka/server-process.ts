import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';

/** A JVM that can be killed and started again, with its output in a file. */
export class ServerProcess {
  readonly #javaArguments: readonly string[];
  readonly #logFile: string;
  #child: ChildProcess | undefined;

  constructor(javaArguments: readonly string[], logFile: string) {
    this.#javaArguments = javaArguments;
    this.#logFile = logFile;
  }

  get isRunning(): boolean {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  get pid(): number | undefined {
    return this.isRunning ? this.#child?.pid : undefined;
  }

  get logTail(): string {
    return readFileSync(this.#logFile, 'utf8').slice(-3000);
  }

  async spawn(): Promise<void> {
    assert(!this.isRunning, 'the server is already running');
    const log = openSync(this.#logFile, 'a');
    // In a session of its own, as Odradek's brokers are: Linux shares the cores among sessions.
    this.#child = spawn('java', this.#javaArguments, { stdio: ['pipe', log, log], detached: true });
    closeSync(log);
    await once(this.#child, 'spawn');
  }

  /** Sends the signal before it returns, and resolves when the process has gone. */
  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    if (!this.#child || !this.isRunning) return;
    const exited = once(this.#child, 'exit');
    this.#child.kill(signal);
    await exited;
  }
}
