import type net from 'node:net';
import { nodeOpenFileShares } from './capacity.ts';

const MAX_UNSENT_BYTES = 128 * 1024 * 1024;
/** One chunk of a stream can hold thousands of requests, which Node would all start at once. */
const MAX_UNANSWERED_REQUESTS = 4;

/** Bounds what an HTTP listener's clients hold. The longest silent make room, so none can shut out a health check. */
export class HttpConnections {
  /** With their unanswered requests, least recently heard from first. */
  readonly #streams = new Map<net.Socket, number>();

  accept(stream: net.Socket): void {
    const [oldest] = this.#streams.keys();
    if (oldest && this.#streams.size >= nodeOpenFileShares().httpConnections) this.#drop(oldest);
    this.#streams.set(stream, 0);
    stream.once('close', () => this.#streams.delete(stream));
  }

  /** False if the connection has been dropped instead. */
  startRequest(stream: net.Socket): boolean {
    const unansweredCount = this.#streams.get(stream) ?? Infinity;
    if (unansweredCount >= MAX_UNANSWERED_REQUESTS) {
      this.#drop(stream);
      return false;
    }
    this.#streams.delete(stream);
    this.#dropStalledReaders();
    this.#streams.set(stream, unansweredCount + 1);
    return true;
  }

  finishRequest(stream: net.Socket): void {
    const unansweredCount = this.#streams.get(stream);
    if (unansweredCount !== undefined) this.#streams.set(stream, unansweredCount - 1);
  }

  #dropStalledReaders(): void {
    let unsentBytes = 0;
    for (const stream of [...this.#streams.keys()].reverse()) {
      unsentBytes += stream.writableLength;
      if (unsentBytes > MAX_UNSENT_BYTES && stream.writableLength > 0) this.#drop(stream);
    }
  }

  #drop(stream: net.Socket): void {
    this.#streams.delete(stream);
    stream.destroy();
  }
}
