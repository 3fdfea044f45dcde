import {
  asBuffer,
  type Port,
  type Socket,
  type Thread,
  type ThreadPlatform,
  type Threads,
} from '@odradek/platform';
import { decodeAnswer } from '../fetch-encoding.ts';
import { runFetcherThread } from '../fetcher/run-fetcher-thread.ts';

/** Runs fetcher workers on the test's own thread, where a test can hold their messages back or crash them. */
export class InThreadWorkers implements Threads {
  readonly running = new Map<string, (error?: Error) => void>();
  /** Every WebSocket that a worker has dialled. */
  readonly sockets: Socket[] = [];
  /** Sees each answer that a worker passes on. */
  onAnswer: ((answer) => void) | undefined;
  held: (() => void)[] | undefined;
  readonly #platform: ThreadPlatform;

  constructor(platform: ThreadPlatform) {
    this.#platform = platform;
  }

  /** Nothing reaches the main thread until `release`. */
  hold(): void {
    this.held ??= [];
  }

  release(): void {
    const held = this.held ?? [];
    this.held = undefined;
    for (const deliver of held) deliver();
  }

  spawn(_kind, name: string): Thread {
    const listeners: Record<string, (message) => void> = {};
    const sockets = [];
    let isRunning = true;
    const deliver = (to: string, message) => {
      if (to === 'main' && this.held) this.held.push(() => deliver(to, message));
      else if (isRunning) listeners[to](message);
    };
    const port = (self: string, other: string): Port => ({
      onMessage: (listener) => (listeners[self] = listener),
      post: (message) => {
        const copy = structuredClone(message);
        if (ArrayBuffer.isView(copy)) this.onAnswer?.(decodeAnswer(asBuffer(copy)));
        setImmediate(deliver, other, copy);
      },
    });
    const exit = (error?: Error) => {
      if (!isRunning) return;
      isRunning = false;
      this.running.delete(name);
      for (const socket of sockets) socket.destroy();
      listeners.exit(error);
    };
    const { network } = this.#platform;
    const connect = async (address, timeoutMs) => {
      const socket = await network.webSocket.connect(address, timeoutMs);
      sockets.push(socket);
      this.sockets.push(socket);
      if (!isRunning) socket.destroy();
      return socket;
    };
    const webSocket = { ...network.webSocket, connect };
    runFetcherThread({ ...this.#platform, network: { ...network, webSocket } }, port('worker', 'main'));
    this.running.set(name, exit);
    return {
      ...port('main', 'worker'),
      onExit: (listener) => (listeners.exit = listener),
      terminate: async () => exit(),
    };
  }
}
