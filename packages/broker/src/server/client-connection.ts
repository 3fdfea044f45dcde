import { formatAddress, type Socket, type ThreadPlatform } from '@odradek/platform';
import { FrameReader, MalformedMessageError } from '@odradek/protocol';
import { ANONYMOUS, type ClientConnectionInfo, CLOSE_CONNECTION } from '../apis/handler.ts';
import type { Answer, RequestDispatcher } from './request-dispatcher.ts';
import type { TurnScheduler } from './turn-scheduler.ts';

const MAX_REQUESTS_IN_FLIGHT = 64;
/** A connection that cannot start its next request stops reading once this much waits. */
const MAX_WAITING_BYTES = 256 * 1024;
/** A client may have given up on a request that was held this long. */
const LONG_HOLD_MS = 5000;
const REST_AFTER_LONG_HOLD_MS = 50;

export interface ConnectionServices {
  readonly platform: ThreadPlatform;
  readonly dispatcher: RequestDispatcher;
  readonly turns: TurnScheduler;
  readonly maxRequestBytes: number;
}

interface InFlightRequest {
  readonly isPipelined: boolean;
  readonly startedAtMs: number;
  answer: Answer | undefined;
}

/** One client's socket. Requests take effect in arrival order, and responses leave in that order. */
export class ClientConnection implements ClientConnectionInfo {
  readonly listenerName: string;
  readonly clientHost: string;
  readonly principal = ANONYMOUS;
  readonly #services: ConnectionServices;
  readonly #socket: Socket;
  readonly #frames: FrameReader;
  readonly #inFlight: InFlightRequest[] = [];
  readonly #closeListeners = new Set<() => void>();
  #nextFrame: Buffer | undefined;
  #lastActiveAtMs: number;
  #isReadingPaused = false;
  #isSendQueueFull = false;
  #isAdvanceQueued = false;
  #isResting = false;
  #acceptsRequests = true;
  #isClosed = false;

  constructor(services: ConnectionServices, socket: Socket, listenerName: string) {
    this.listenerName = listenerName;
    this.clientHost = socket.remoteAddress.host;
    this.#services = services;
    this.#socket = socket;
    this.#frames = new FrameReader(services.maxRequestBytes);
    this.#lastActiveAtMs = services.platform.clock.monotonicMs();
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
      onClose: () => this.#onSocketClose(),
    });
  }

  onClose(listener: () => void): () => void {
    this.#closeListeners.add(listener);
    if (this.#isClosed) queueMicrotask(() => this.#notifyClose());
    return () => this.#closeListeners.delete(listener);
  }

  isIdleSince(timeMs: number): boolean {
    return this.#inFlight.length === 0 && this.#lastActiveAtMs <= timeMs;
  }

  /** Sends the answers that are ready, and drops the rest. */
  close(): void {
    this.#sendAnswers();
    this.#end();
  }

  readonly #advance = (): void => {
    this.#isAdvanceQueued = false;
    do this.#sendAnswers();
    while (this.#startRequests());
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
      const client = formatAddress(this.#socket.remoteAddress);
      this.#services.platform.logger.warn({ client }, `Closing a connection: ${error.message}`);
      this.#stopAcceptingRequests();
      this.#inFlight.push({ isPipelined: false, startedAtMs: 0, answer: CLOSE_CONNECTION });
    }
    return this.#inFlight.length > countBefore;
  }

  #startNextRequest(): boolean {
    const { dispatcher, platform, turns } = this.#services;
    const frame = (this.#nextFrame ??= this.#frames.next());
    if (!frame || this.#isResting) return false;
    if (this.#isSendQueueFull || this.#inFlight.length >= MAX_REQUESTS_IN_FLIGHT) return false;
    const isPipelined = dispatcher.isPipelined(frame);
    const previous = this.#inFlight.at(-1);
    if (previous && !(previous.isPipelined && isPipelined)) return false;
    const nowMs = platform.clock.monotonicMs();
    if (!turns.admit(this.#advance, nowMs)) return false;

    this.#nextFrame = undefined;
    this.#lastActiveAtMs = nowMs;
    const answer = dispatcher.dispatch(frame, this, nowMs);
    const request: InFlightRequest = {
      isPipelined,
      startedAtMs: nowMs,
      answer: answer instanceof Promise ? undefined : answer,
    };
    this.#inFlight.push(request);
    if (answer instanceof Promise) void answer.then((ready) => this.#onAnswer(request, ready));
    return true;
  }

  /** Answers that become ready together leave in one write. */
  #onAnswer(request: InFlightRequest, answer: Answer): void {
    request.answer = answer;
    if (this.#nextFrame && !request.isPipelined) this.#restIfHeldLong(request);
    if (this.#isAdvanceQueued) return;
    this.#isAdvanceQueued = true;
    void Promise.resolve().then(this.#advance);
  }

  /**
   * Lets a late answer arrive alone. @platformatic/kafka stops reading at the answer to a request that has timed
   * out, and only later bytes make it reconnect. Without them its LeaveGroup is never sent.
   */
  #restIfHeldLong({ startedAtMs }: InFlightRequest): void {
    const { clock } = this.#services.platform;
    if (clock.monotonicMs() - startedAtMs < LONG_HOLD_MS) return;
    this.#isResting = true;
    clock.schedule(REST_AFTER_LONG_HOLD_MS, () => {
      this.#isResting = false;
      this.#advance();
    });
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
    if (parts.length > 0 && !this.#socket.write(parts)) this.#isSendQueueFull = true;
    if (answer === CLOSE_CONNECTION) this.#end();
  }

  #stopAcceptingRequests(): void {
    this.#acceptsRequests = false;
    this.#nextFrame = undefined;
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
