import { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { StringDecoder } from 'node:string_decoder';
import type { Readable } from 'node:stream';
import type { Cluster } from '../api.ts';
import { type Application, startApplication } from '../host/application.ts';
import type { Run } from './evidence.ts';
import type { Settings } from './settings.ts';

const KEPT_LINE_COUNT = 15;
const MAX_LINE_LENGTH = 2000;

/** On the trace's scale. `Date` may be a test framework's fake. */
export const nowMs = (): number => performance.timeOrigin + performance.now();

/** Starts and kills the application, and notes each of its processes in `runs`. */
export class Supervisor {
  readonly lastLines: string[] = [];
  readonly #cluster: Cluster;
  readonly #settings: Settings;
  readonly #runs: Run[];
  #current: { readonly application: Application; readonly ended: Promise<void> } | undefined;
  #isKilling = false;

  constructor(cluster: Cluster, settings: Settings, runs: Run[]) {
    this.#cluster = cluster;
    this.#settings = settings;
    this.#runs = runs;
  }

  get isRunning(): boolean {
    return this.#current !== undefined;
  }

  async start(): Promise<void> {
    const run: Run = { startMs: nowMs() };
    const application = await startApplication(this.#cluster, this.#settings.command, [
      'ignore',
      'pipe',
      'pipe',
    ]);
    this.#runs.push(run);
    this.#isKilling = false;
    for (const stream of [application.child.stdout, application.child.stderr])
      if (stream) this.#listen(stream);
    const ended = application.exitCode.then((exitCode) => {
      run.end = { timeMs: nowMs(), exitCode, wasKilled: this.#isKilling };
      this.#current = undefined;
    });
    this.#current = { application, ended };
  }

  async kill(): Promise<void> {
    this.#isKilling = true;
    this.#current?.application.signal('SIGKILL');
    await this.#current?.ended;
  }

  #listen(stream: Readable): void {
    // A daemon that has left the process group may hold the pipe for ever.
    if (stream instanceof Socket) stream.unref();
    const decoder = new StringDecoder();
    let unfinished = '';
    stream.on('data', (chunk: Buffer) => {
      const lines = (unfinished + decoder.write(chunk))
        .split(/\r?\n/)
        .map((it) => it.slice(0, MAX_LINE_LENGTH));
      unfinished = lines.pop() ?? '';
      for (const line of lines) this.#keep(line);
    });
    stream.on('end', () => unfinished && this.#keep(unfinished));
  }

  #keep(line: string): void {
    this.#settings.onOutput?.(line);
    if (this.lastLines.push(line) > KEPT_LINE_COUNT) this.lastLines.shift();
  }
}
