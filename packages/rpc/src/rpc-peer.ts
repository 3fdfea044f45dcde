import assert from 'node:assert/strict';
import { messageOf, type ThreadPlatform, type Timer, UserError } from '@odradek/platform';
import type { Envelope } from './envelope.ts';
import { type Method, RpcError } from './method.ts';

const MAX_PENDING_REQUESTS = 10_000;

interface PendingRequest {
  readonly resolve: (response: unknown) => void;
  readonly reject: (error: Error) => void;
  readonly timer: Timer | undefined;
}

/** One end of an ordered link. Either end may send requests and notices; handlers start in arrival order. */
export abstract class RpcPeer {
  readonly #platform: Pick<ThreadPlatform, 'clock' | 'logger'>;
  readonly #handlers = new Map<string, (request: unknown) => unknown>();
  readonly #pending = new Map<number, PendingRequest>();
  readonly #closeListeners: ((reason: RpcError) => void)[] = [];
  #bytesHandler: ((bytes: Buffer) => void) | undefined;
  #nextId = 0;
  #closeReason: RpcError | undefined;

  constructor(platform: Pick<ThreadPlatform, 'clock' | 'logger'>) {
    this.#platform = platform;
  }

  get isOpen(): boolean {
    return this.#closeReason === undefined;
  }

  /** What a request's handler throws reaches the caller: a UserError as such, anything else as an RpcError. */
  handle<Request, Response>(
    method: Method<Request, Response>,
    handler: (request: Request) => Response | Promise<Response>,
  ): void {
    assert(!this.#handlers.has(method.name), `${method.name} has two handlers`);
    this.#handlers.set(method.name, handler as (request: unknown) => unknown);
  }

  /** For the one kind of message that is too frequent for JSON. It keeps its place among the others. */
  handleBytes(handler: (bytes: Buffer) => void): void {
    assert(!this.#bytesHandler, 'Bytes have two handlers');
    this.#bytesHandler = handler;
  }

  /** With a timeout of Infinity it waits for as long as the link is up. */
  request<Request, Response>(
    method: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<Response> {
    if (this.#closeReason) return Promise.reject(this.#closeReason);
    if (this.#pending.size >= MAX_PENDING_REQUESTS) {
      return Promise.reject(
        new RpcError('overloaded', `Too many requests are pending to send ${method.name}`),
      );
    }
    return new Promise((resolve, reject) => {
      const id = this.#nextId++;
      const expire = (): void =>
        this.#take(id)?.reject(new RpcError('timeout', `${method.name} timed out after ${timeoutMs} ms`));
      const timer = timeoutMs === Infinity ? undefined : this.#platform.clock.schedule(timeoutMs, expire);
      this.#pending.set(id, { resolve: resolve as (response: unknown) => void, reject, timer });
      this.send({ kind: 'request', id, method: method.name, body });
    });
  }

  /** Expects no answer, and is dropped if the link is down. */
  notify<Request>(method: Method<Request, undefined>, body: Request): void {
    if (this.isOpen) this.send({ kind: 'notice', method: method.name, body });
  }

  /** Called once, however the link ends; at once if it has ended. */
  onClose(listener: (reason: RpcError) => void): void {
    if (this.#closeReason) listener(this.#closeReason);
    else this.#closeListeners.push(listener);
  }

  /** Rejects the pending requests. */
  close(why = 'The link was closed'): void {
    if (this.#closeReason) return;
    const reason = new RpcError('closed', why);
    this.#closeReason = reason;
    for (const id of [...this.#pending.keys()]) this.#take(id)?.reject(reason);
    for (const listener of this.#closeListeners.splice(0)) listener(reason);
  }

  protected abstract send(envelope: Envelope): void;

  protected receive(envelope: Envelope): void {
    if (!this.isOpen) return;
    switch (envelope.kind) {
      case 'request':
        this.#answer(envelope.id, envelope.method, envelope.body);
        return;
      case 'notice':
        this.#handlers.get(envelope.method)?.(envelope.body);
        return;
      case 'response':
        this.#take(envelope.id)?.resolve(envelope.body);
        return;
      case 'error':
        this.#take(envelope.id)?.reject(
          envelope.isUserError ? new UserError(envelope.message) : new RpcError('remote', envelope.message),
        );
    }
  }

  protected receiveBytes(bytes: Buffer): void {
    if (this.isOpen) this.#bytesHandler?.(bytes);
  }

  #answer(id: number, method: string, request: unknown): void {
    const respond = (body: unknown): void => {
      if (this.isOpen) this.send({ kind: 'response', id, body });
    };
    const fail = (error: unknown): void => {
      // A broken invariant must stop the broker, not be retried by its peer.
      if (error instanceof assert.AssertionError) throw error;
      const isUserError = error instanceof UserError;
      if (!isUserError && !(error instanceof RpcError)) {
        this.#platform.logger.error({ err: error }, `Failed to handle ${method}`);
      }
      if (this.isOpen) this.send({ kind: 'error', id, message: messageOf(error), isUserError });
    };
    try {
      const handler = this.#handlers.get(method);
      if (!handler) throw new RpcError('remote', `${method} is not served here`);
      const response = handler(request);
      if (response instanceof Promise) response.then(respond, fail);
      else respond(response);
    } catch (error) {
      fail(error);
    }
  }

  #take(id: number): PendingRequest | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    pending?.timer?.cancel();
    return pending;
  }
}
