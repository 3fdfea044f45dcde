import { formatAddress, type Socket, type ThreadPlatform } from '@odradek/platform';
import {
  type EntryAllowance,
  FrameReader,
  MalformedMessageError,
  OversizedMessageError,
} from '@odradek/protocol';
import { AppendOrder } from '../apis/data/append-order.ts';
import {
  ANONYMOUS,
  type ClientConnectionInfo,
  CLOSE_CONNECTION,
  type SaslExchange,
} from '../apis/handler.ts';
import type { ClientLimits } from '../limits/client-limits.ts';
import { ConnectionMemory, type RequestSize } from '../limits/connection-memory.ts';
import type { Limit } from '../limits/limit-reporter.ts';
import type { UnauthenticatedConnections } from '../limits/unauthenticated-connections.ts';
import type { Authenticator } from '../security/authenticator.ts';
import type { ClientSession } from '../security/client-session.ts';
import { ConnectionPace } from './connection-pace.ts';
import { UnservedRequestError } from './refusals.ts';
import type { Answer, RequestDispatcher } from './request-dispatcher.ts';
import type { TurnScheduler } from './turn-scheduler.ts';

const MAX_REQUESTS_IN_FLIGHT = 64;
const MAX_BYTES_IN_FLIGHT = 32 * 1024 * 1024;
/** A connection that cannot start its next request stops reading once this much waits. */
const MAX_WAITING_BYTES = 256 * 1024;

export interface ConnectionServices {
  readonly platform: ThreadPlatform;
  readonly dispatcher: RequestDispatcher;
  readonly turns: TurnScheduler;
  readonly limits: ClientLimits;
  readonly unauthenticated: UnauthenticatedConnections;
  /** Only if some listener is secured. */
  readonly authenticator?: Authenticator | undefined;
}

interface InFlightRequest extends RequestSize {
  readonly isPipelined: boolean;
  readonly startedAtMs: number;
  answer: Answer | undefined;
}

/** One client's socket. Requests take effect in arrival order, and responses leave in that order. */
export class ClientConnection implements ClientConnectionInfo {
  static #count = 0;
  readonly serial = ++ClientConnection.#count;
  readonly listenerName: string;
  readonly clientHost: string;
  readonly entryAllowance: EntryAllowance;
  readonly appendOrder = new AppendOrder();
  isDropped = false;
  readonly #services: ConnectionServices;
  readonly #socket: Socket;
  readonly #session: ClientSession | undefined;
  readonly #frames: FrameReader;
  readonly #memory: ConnectionMemory;
  readonly #pace: ConnectionPace;
  readonly #inFlight: InFlightRequest[] = [];
  readonly #closeListeners = new Set<() => void>();
  #nextFrame: Buffer | undefined;
  #lastActiveAtMs: number;
  #isAwaitingLogin: boolean;
  #isReadingPaused = false;
  #isSendQueueFull = false;
  #isAdvanceQueued = false;
  #acceptsRequests = true;
  #isClosed = false;

  constructor(services: ConnectionServices, socket: Socket, listenerName: string) {
    this.listenerName = listenerName;
    this.clientHost = socket.remoteAddress.host;
    this.#services = services;
    this.#socket = socket;
    this.#session = services.authenticator?.openSession(listenerName, socket, services.dispatcher, () =>
      this.close(),
    );
    this.#frames = new FrameReader(services.limits.maxRequestBytes);
    this.#isAwaitingLogin = !this.isAuthenticated;
    this.#memory = new ConnectionMemory(
      services.limits,
      socket,
      this.drop.bind(this),
      !this.#isAwaitingLogin,
    );
    this.#pace = new ConnectionPace(services.platform.clock, services.turns, this.#advance);
    this.entryAllowance = { max: services.limits.maxRequestEntries, used: 0 };
    this.#lastActiveAtMs = services.platform.clock.monotonicMs();
    if (this.#isAwaitingLogin) services.unauthenticated.add(this);
    socket.start({
      onData: (data) => {
        if (!this.#acceptsRequests) return;
        this.#frames.push(data);
        this.#advance();
      },
      onDrain: () => {
        this.#isSendQueueFull = false;
        this.#advance();
      },
      onClose: (error) => {
        services.authenticator?.noteClose(listenerName, socket, error);
        this.#onSocketClose();
      },
    });
  }

  get isAuthenticated(): boolean {
    return this.#session?.isAuthenticated ?? true;
  }

  get principal(): string {
    return this.#session?.principal ?? ANONYMOUS;
  }

  get sasl(): SaslExchange | undefined {
    return this.#session?.sasl;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  holdUntil(work: Promise<unknown>): void {
    this.#pace.holdUntil(work);
  }

  holdFetched(bytes: number): number {
    const maxBytes = this.#memory.holdFetched(bytes);
    return this.#isClosed || !this.#acceptsRequests ? 0 : maxBytes;
  }

  onClose(listener: () => void): () => void {
    this.#closeListeners.add(listener);
    if (this.#isClosed) queueMicrotask(() => this.#notifyClose());
    return () => this.#closeListeners.delete(listener);
  }

  isIdleSince(timeMs: number): boolean {
    return this.#acceptsRequests && this.#inFlight.length === 0 && this.#lastActiveAtMs <= timeMs;
  }

  /** Sends the answers that are ready, and drops the rest. */
  close(): void {
    this.#sendAnswers();
    this.#end();
  }

  report(limit: Limit, message: string): void {
    this.#services.limits.reporter.report(limit, formatAddress(this.#socket.remoteAddress), message);
  }

  /** Ends the connection at once, and lets go of all that it holds. */
  drop(limit: Limit, reason: string): void {
    this.report(limit, `Dropping a connection: ${reason}`);
    this.isDropped = true;
    this.#stopAcceptingRequests();
    this.#inFlight.length = 0;
    this.#memory.release();
    this.#socket.destroy();
  }

  readonly #advance = (): void => {
    this.#isAdvanceQueued = false;
    do this.#sendAnswers();
    while (this.#startRequests());
    if (this.#isAwaitingLogin && this.#isClosed) this.#services.unauthenticated.remove(this);
    if (this.#isClosed && !this.#nextFrame && this.#inFlight.length === 0) this.#memory.release();
    else this.#memory.settle(this.#frames.heldBytes + (this.#nextFrame?.length ?? 0));
    const mustPause = this.#nextFrame !== undefined && this.#frames.bufferedBytes > MAX_WAITING_BYTES;
    if (mustPause === this.#isReadingPaused) return;
    this.#isReadingPaused = mustPause;
    if (mustPause) this.#socket.pause();
    else this.#socket.resume();
  };

  /** Returns whether it started any. */
  #startRequests(): boolean {
    const countBefore = this.#inFlight.length;
    try {
      while (this.#acceptsRequests && this.#startNextRequest());
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      if (error instanceof UnservedRequestError) this.#services.limits.reporter.count('malformed.request');
      else this.report(this.#limitMetBy(error), `Closing a connection: ${error.message}`);
      this.#stopAcceptingRequests();
      this.#inFlight.push({
        isPipelined: false,
        startedAtMs: 0,
        frameBytes: 0,
        entryCount: 0,
        answer: CLOSE_CONNECTION,
      });
    }
    return this.#inFlight.length > countBefore;
  }

  #limitMetBy(error: MalformedMessageError): Limit {
    if (!(error instanceof OversizedMessageError)) return 'malformed.request';
    if (error.measure === 'entries') return 'request.max.entries';
    return this.isAuthenticated ? 'socket.request.max.bytes' : 'sasl.server.max.receive.size';
  }

  #startNextRequest(): boolean {
    const { limits, platform } = this.#services;
    if (this.#isAwaitingLogin && this.isAuthenticated) this.#noteLogin();
    const dispatcher = this.#session ?? this.#services.dispatcher;
    const maxBytes = this.isAuthenticated ? limits.maxRequestBytes : limits.maxUnauthenticatedRequestBytes;
    const frame = (this.#nextFrame ??= this.#frames.next(maxBytes));
    if (!frame || this.#pace.isHeld || this.#isSendQueueFull) return false;
    if (this.#inFlight.length >= MAX_REQUESTS_IN_FLIGHT) return false;
    if (this.#memory.inFlightBytes >= MAX_BYTES_IN_FLIGHT) return false;
    const isPipelined = dispatcher.isPipelined(frame);
    const previous = this.#inFlight.at(-1);
    if (previous && !(previous.isPipelined && isPipelined)) return false;
    const nowMs = platform.clock.monotonicMs();
    if (!this.#pace.admit(frame.length, isPipelined, nowMs)) return false;

    this.#nextFrame = undefined;
    this.#lastActiveAtMs = nowMs;
    this.entryAllowance.used = 0;
    const answer = dispatcher.dispatch(frame, this, nowMs);
    this.#pace.noteRequest(this.entryAllowance.used, nowMs);
    const request: InFlightRequest = {
      isPipelined,
      startedAtMs: nowMs,
      frameBytes: frame.length,
      entryCount: this.entryAllowance.used,
      answer: answer instanceof Promise ? undefined : answer,
    };
    this.#inFlight.push(request);
    this.#memory.startRequest(request, nowMs);
    if (answer instanceof Promise) void answer.then((ready) => this.#onAnswer(request, ready));
    else this.#memory.finishRequest(request);
    return true;
  }

  #noteLogin(): void {
    this.#isAwaitingLogin = false;
    this.#services.unauthenticated.remove(this);
    this.#memory.noteLogin();
  }

  /** Answers that become ready together leave in one write. */
  #onAnswer(request: InFlightRequest, answer: Answer): void {
    request.answer = answer;
    this.#memory.finishRequest(request);
    if (this.#nextFrame && !request.isPipelined) this.#pace.restIfHeldLong(request.startedAtMs);
    if (this.#isAdvanceQueued) return;
    this.#isAdvanceQueued = true;
    void Promise.resolve().then(this.#advance);
  }

  #sendAnswers(): void {
    let answer = this.#inFlight[0]?.answer;
    if (!answer) return;
    const parts: Buffer[] = [];
    while (answer && answer !== CLOSE_CONNECTION) {
      for (const part of answer) parts.push(part);
      this.#inFlight.shift();
      answer = this.#inFlight[0]?.answer;
    }
    this.#lastActiveAtMs = this.#services.platform.clock.monotonicMs();
    this.#memory.noteWrite(parts.length);
    if (parts.length > 0 && !this.#socket.write(parts)) this.#isSendQueueFull = true;
    if (answer === CLOSE_CONNECTION) this.#end();
  }

  #stopAcceptingRequests(): void {
    this.#acceptsRequests = false;
    this.#nextFrame = undefined;
    this.#frames.clear();
  }

  #end(): void {
    this.#stopAcceptingRequests();
    this.#inFlight.length = 0;
    if (!this.#isClosed) this.#socket.close();
  }

  #onSocketClose(): void {
    this.#isClosed = true;
    this.#isSendQueueFull = false;
    this.#notifyClose();
    // What has arrived still takes effect: a producer with acks=0 hangs up as soon as it has sent.
    this.#advance();
  }

  #notifyClose(): void {
    for (const listener of this.#closeListeners) {
      this.#closeListeners.delete(listener);
      listener();
    }
  }
}
