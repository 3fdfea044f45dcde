import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { ClientSettings } from '@odradek/cluster';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import type { Client, DriverArguments } from './clients.ts';

const EXIT_TIMEOUT_MS = 60_000;

/** One run of a client's driver. */
export class DriverProcess {
  readonly lines: string[] = [];
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #stopsOnSignal: boolean;
  #log: string;
  #exit: number | string | undefined;

  static async start(client: Client, args: DriverArguments, settings?: ClientSettings) {
    const child = await client.start(args, settings);
    await once(child, 'spawn');
    return new DriverProcess(child, args, args[0] === 'consume' && client.stopsOnSignal === true);
  }

  private constructor(child: ChildProcessWithoutNullStreams, args: DriverArguments, stopsOnSignal: boolean) {
    this.#child = child;
    this.#stopsOnSignal = stopsOnSignal;
    this.#log = `--- ${args.join(' ')}\n`;
    createInterface(child.stdout).on('line', (line) => this.lines.push(line));
    child.stderr.on('data', (chunk) => (this.#log += chunk));
    // A driver that dies before it has read its input is reported by its exit code.
    child.stdin.on('error', () => undefined);
    child.on('close', (code, signal) => (this.#exit = code ?? signal ?? undefined));
  }

  get log() {
    return this.#log;
  }

  /** Its exit code or signal, once it has ended. */
  get exit() {
    return this.#exit;
  }

  endInput(input = '') {
    this.#child.stdin.end(input);
  }

  /** Ends its input, and expects a clean exit. */
  async finish(input = '') {
    this.endInput(input);
    if (this.#stopsOnSignal) this.#child.kill('SIGTERM');
    await eventually(() => expect(this.#exit, 'the driver has ended').toBeDefined(), EXIT_TIMEOUT_MS);
    expect(this.#exit, "the driver's exit code").toBe(0);
  }

  kill() {
    this.#child.kill('SIGKILL');
  }
}
