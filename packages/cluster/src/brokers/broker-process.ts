import type { ChildProcess } from 'node:child_process';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { deferred, type Deferred } from '@odradek/platform';
import { fromFailure } from '../failure.ts';
import { spawnEntryPoint, whenEnded, withoutExtraCertificates } from '../host/child.ts';
import type { Janitor } from '../host/janitor.ts';
import { lastWords } from './last-words.ts';
import type { BrokerCommands, CommandReply, CommandRequest } from './commands.ts';

export class ProcessEndedError extends Error {
  override readonly name = 'ProcessEndedError';
}

/** One run of a broker: a child process, and the commands that it takes. */
export class BrokerProcess {
  /** Resolves with the signal or the exit code, and the broker's reason if it gave one. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #awaited = new Map<number, Deferred<unknown>>();
  #nextRequestId = 0;
  #endedError: Error | undefined;

  constructor(logFile: string, janitor: Janitor) {
    const log = openSync(logFile, 'a');
    const logStart = fstatSync(log).size;
    try {
      this.#child = spawnEntryPoint(
        'cluster-broker.cjs',
        ['pipe', log, log, 'ipc'],
        withoutExtraCertificates(),
      );
    } finally {
      closeSync(log);
    }
    janitor.watchProcess(this.#child);
    this.#child.on('message', (reply: CommandReply) => this.#onReply(reply));
    this.ended = whenEnded(this.#child).then((status) => {
      const how = [status, this.#child.exitCode ? lastWords(logFile, logStart) : undefined]
        .filter(Boolean)
        .join(': ');
      this.#endedError = new ProcessEndedError(`its process ended (${how})`);
      for (const { reject } of this.#awaited.values()) reject(this.#endedError);
      this.#child.stdin?.destroy();
      return how;
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Rejects with a ProcessEndedError if the process ends first. */
  call<Name extends keyof BrokerCommands>(
    name: Name,
    ...parameters: Parameters<BrokerCommands[Name]>
  ): Promise<Awaited<ReturnType<BrokerCommands[Name]>>> {
    if (this.#endedError) return Promise.reject(this.#endedError);
    const request: CommandRequest = { id: this.#nextRequestId++, name, parameters };
    const reply = deferred<unknown>();
    this.#awaited.set(request.id, reply);
    if (this.#child.connected) this.#child.send(request);
    return reply.promise as Promise<Awaited<ReturnType<BrokerCommands[Name]>>>;
  }

  signal(signal: 'SIGKILL' | 'SIGSTOP' | 'SIGCONT'): void {
    this.#child.kill(signal);
  }

  /** Ends the `block` command. */
  unblock(): void {
    this.#child.stdin?.write('\n');
  }

  #onReply({ id, result, failure }: CommandReply): void {
    const reply = this.#awaited.get(id);
    this.#awaited.delete(id);
    if (failure) reply?.reject(fromFailure(failure));
    else reply?.resolve(result);
  }
}
