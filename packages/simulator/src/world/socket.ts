import assert from 'node:assert/strict';
import { type Address, NetworkError, type Socket, type SocketHandlers } from '@odradek/platform';
import type { Actor } from './actor.ts';

export interface SocketEnd {
  readonly actor: Actor;
  readonly remoteAddress: Address;
  /** Carries an arrival to the other end's host. */
  readonly send: (arrive: () => void) => void;
  /** Cuts a write into what the reader gets at a time. */
  readonly split: (data: Buffer) => Buffer[];
  /** Whether a write finds the queue long. */
  readonly isCongested: () => boolean;
}

/** One end of a connection. Its kernel half goes on while its thread is paused. */
export class SimulatedSocket implements Socket {
  readonly remoteAddress: Address;
  readonly #end: SocketEnd;
  readonly #received: (Buffer | { readonly error: Error | undefined })[] = [];
  readonly #forgetOwner: () => void;
  #peer: SimulatedSocket | undefined;
  #handlers: SocketHandlers | undefined;
  #isPaused = false;
  #isOpen = true;

  static pair(first: SocketEnd, second: SocketEnd): [SimulatedSocket, SimulatedSocket] {
    const [left, right] = [new SimulatedSocket(first), new SimulatedSocket(second)];
    left.#peer = right;
    right.#peer = left;
    return [left, right];
  }

  private constructor(end: SocketEnd) {
    this.remoteAddress = end.remoteAddress;
    this.#end = end;
    this.#isOpen = end.actor.isAlive;
    this.#forgetOwner = end.actor.onDeath((isSilent) => {
      if (isSilent) this.#isOpen = false;
      else this.destroy();
    });
  }

  start(handlers: SocketHandlers): void {
    this.#handlers = handlers;
    this.#readSoon();
  }

  write(parts: readonly Uint8Array[]): boolean {
    if (!this.#isOpen) return true;
    for (const chunk of this.#end.split(Buffer.concat(parts)))
      this.#end.send(() => this.#other().#onArrival(chunk));
    if (!this.#end.isCongested()) return true;
    this.#end.send(() =>
      this.#end.actor.deliver(() => {
        if (this.#isOpen) this.#handlers?.onDrain?.();
      }),
    );
    return false;
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    this.#isPaused = false;
    this.#readSoon();
  }

  close(): void {
    this.destroy();
  }

  destroy(): void {
    if (!this.#isOpen) return;
    this.#end.send(() => this.#other().#onEnd(undefined));
    this.#received.length = 0;
    this.#isPaused = false;
    this.#onEnd(undefined, { isLocal: true });
  }

  /** Breaks the connection at both ends, as a firewall that forgets it would. What is in transit is lost. */
  reset(): void {
    for (const socket of [this, this.#other()]) socket.#onEnd(resetError(), { isLocal: true });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  #onArrival(chunk: Buffer): void {
    if (!this.#isOpen) {
      this.#end.send(() => this.#other().#onEnd(resetError()));
      return;
    }
    this.#received.push(chunk);
    this.#end.actor.deliver(() => this.#read());
  }

  #onEnd(error: Error | undefined, { isLocal = false } = {}): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#forgetOwner();
    this.#received.push({ error });
    if (isLocal) this.#readSoon();
    else this.#end.actor.deliver(() => this.#read());
  }

  #readSoon(): void {
    if (this.#received.length > 0) this.#end.actor.after(0, () => this.#read());
  }

  #read(): void {
    if (!this.#handlers || this.#isPaused) return;
    const next = this.#received.shift();
    this.#readSoon();
    if (Buffer.isBuffer(next)) this.#handlers.onData(next);
    else if (next) this.#handlers.onClose(next.error);
  }

  #other(): SimulatedSocket {
    assert(this.#peer);
    return this.#peer;
  }
}

function resetError(): NetworkError {
  return new NetworkError('ECONNRESET', 'The connection was reset');
}
