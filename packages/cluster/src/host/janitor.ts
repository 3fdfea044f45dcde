import type { ChildProcess } from 'node:child_process';
import { spawnEntryPoint, whenEnded, withoutExtraCertificates } from './child.ts';

export interface Leftovers {
  readonly pids: number[];
  readonly paths: string[];
}

/**
 * A process that cleans up if this one dies, however it dies: it acts when its standard input closes.
 * Brokers cannot be left to do that, since they may all be paused or stopped.
 */
export class Janitor {
  readonly #child: ChildProcess;
  readonly #ended: Promise<string>;
  readonly #pids = new Set<number>();
  readonly #paths = new Set<string>();

  constructor() {
    this.#child = spawnEntryPoint('janitor.js', ['pipe', 'ignore', 'ignore'], withoutExtraCertificates());
    this.#ended = whenEnded(this.#child);
  }

  /** The id is forgotten as soon as the process ends, because the system may then reuse it. */
  watchProcess(child: ChildProcess, { withGroup = false } = {}): void {
    if (child.pid === undefined) return;
    // To `kill`, a negative id means the group that the process leads.
    const pid = withGroup ? -child.pid : child.pid;
    this.#pids.add(pid);
    this.#report();
    child.once('exit', () => {
      this.#pids.delete(pid);
      this.#report();
    });
  }

  /** Call this before creating the file or directory. */
  watchPath(path: string): void {
    this.#paths.add(path);
    this.#report();
  }

  /** For when the caller has cleaned up by itself. */
  async dismiss(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#ended;
  }

  #report(): void {
    const leftovers: Leftovers = { pids: [...this.#pids], paths: [...this.#paths] };
    this.#child.stdin?.write(`${JSON.stringify(leftovers)}\n`);
  }
}
