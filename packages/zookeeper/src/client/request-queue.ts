import { toError } from '@odradek/platform';
import { ZooKeeperError } from '../errors.ts';

/** With more in flight, parsing a burst of replies stalls the thread for longer than a short session. */
const MAX_IN_FLIGHT = 256;

interface Request {
  readonly kind: 'read' | 'write';
  readonly send: () => Promise<unknown>;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: Error) => void;
}

/** Sends requests in order while there is a connection, and holds them while there is none. */
export class RequestQueue {
  /** Two stacks make a queue: `#arrived` is reversed into `#next` when that runs out. */
  #arrived: Request[] = [];
  #next: Request[] = [];
  readonly #inFlight = new Set<Request>();
  #connected = false;

  submit<T>(kind: Request['kind'], send: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#arrived.push({ kind, send, resolve: resolve as Request['resolve'], reject });
      this.#sendWaiting();
    });
  }

  resume(): void {
    this.#connected = true;
    this.#sendWaiting();
  }

  /** Reads go again. A write may have been applied, and only its caller knows how to find out. */
  connectionLost(): void {
    this.#connected = false;
    const lost = [...this.#inFlight];
    this.#inFlight.clear();
    this.#next.push(...lost.filter(({ kind }) => kind === 'read').reverse());
    for (const { kind, reject } of lost) {
      if (kind === 'write') reject(new ZooKeeperError('OUTCOME_UNKNOWN'));
    }
  }

  rejectWaiting(error: Error): void {
    for (let request = this.#takeNext(); request; request = this.#takeNext()) request.reject(error);
  }

  rejectAll(error: Error): void {
    for (const request of this.#inFlight) request.reject(error);
    this.#inFlight.clear();
    this.rejectWaiting(error);
  }

  #takeNext(): Request | undefined {
    if (this.#next.length === 0) [this.#next, this.#arrived] = [this.#arrived.reverse(), this.#next];
    return this.#next.pop();
  }

  #sendWaiting(): void {
    while (this.#connected && this.#inFlight.size < MAX_IN_FLIGHT) {
      const request = this.#takeNext();
      if (!request) return;
      this.#send(request);
    }
  }

  #send(request: Request): void {
    this.#inFlight.add(request);
    const settle = (deliver: () => void): void => {
      if (!this.#inFlight.delete(request)) return;
      deliver();
      this.#sendWaiting();
    };
    request.send().then(
      (value) => settle(() => request.resolve(value)),
      (error: unknown) => settle(() => request.reject(toError(error))),
    );
  }
}
