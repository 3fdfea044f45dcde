import type { Agent } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { nowMs, readSummary } from '@odradek/observer';
import { deferred, nodeLookup } from '@odradek/platform';
import type { RegisteredBroker } from '@odradek/zookeeper';

const RETRY_DELAY_MS = 1000;

/** Holds an idle connection to a broker, which its kernel closes the moment that the process dies. */
export class Sentinel {
  /** When the connection closed, unless the broker has answered since. */
  closedAtMs: number | undefined;
  /** The connection closed, and the broker could not be reached again. */
  isGone = false;
  /** Resolves once the connection is open, or the first attempt has failed. */
  readonly ready: Promise<void>;
  readonly #ended = new AbortController();

  constructor(broker: RegisteredBroker, agent: Agent, onGone: (atMs: number) => void) {
    const ready = deferred();
    this.ready = ready.promise;
    void this.#watch(broker, agent, ready.resolve, onGone).finally(ready.resolve);
  }

  close(): void {
    this.#ended.abort();
  }

  async #watch(
    broker: RegisteredBroker,
    agent: Agent,
    onReady: () => void,
    onGone: (atMs: number) => void,
  ): Promise<void> {
    const { signal } = this.#ended;
    for (;;) {
      const answer = await readSummary(broker, agent);
      if (signal.aborted) return;
      if (answer !== 'down') {
        const wasDropped = this.closedAtMs !== undefined;
        this.closedAtMs = undefined;
        // A broker with too many connections drops each new one.
        if (wasDropped) await delay(RETRY_DELAY_MS, undefined, { ref: false });
        this.closedAtMs = await this.#hold(broker, onReady);
      } else if (this.closedAtMs !== undefined) {
        this.isGone = true;
        onGone(this.closedAtMs);
        return;
      } else {
        onReady();
        await delay(RETRY_DELAY_MS, undefined, { ref: false });
      }
    }
  }

  /** Resolves with the time of the close, or undefined if that was no sign of death. */
  #hold({ httpEndpoint }: RegisteredBroker, onReady: () => void): Promise<number | undefined> {
    const { signal } = this.#ended;
    if (signal.aborted) return Promise.resolve(undefined);
    const socket = connect({ port: 0, ...httpEndpoint, lookup: nodeLookup });
    const destroy = (): void => void socket.destroy();
    signal.addEventListener('abort', destroy);
    let isHeld = false;
    socket.on('connect', () => {
      isHeld = true;
      onReady();
    });
    // A live HTTP server says 408 before it drops an idle connection.
    socket.on('data', () => (isHeld = false));
    return new Promise((resolve) => {
      const finish = (): void => {
        signal.removeEventListener('abort', destroy);
        socket.destroy();
        resolve(isHeld ? nowMs() : undefined);
      };
      socket.on('end', finish).on('error', finish).on('close', finish);
    });
  }
}
