import { fitsInMessage } from '../../message-limit.ts';
import type { Calls, ServerMessage } from '../../messages.ts';
import { applyPush, INITIAL_STATE, type PageState } from './state.ts';

const RECONNECT_DELAY_MS = 1000;
/** The server pushes four times a second. */
const SILENCE_MS = 3000;
const GRACE_MS = 500;
/** The server refuses more. */
const MAX_UNANSWERED = 16;
const DISCONNECTED = 'The dashboard’s server is not connected.';

export type Call = <Type extends keyof Calls>(
  type: Type,
  request: Calls[Type]['request'],
) => Promise<Calls[Type]['result']>;

interface PendingCall {
  readonly request: object;
  readonly resolve: (result: Calls[keyof Calls]['result']) => void;
  readonly reject: (error: Error) => void;
}

/** The WebSocket to the server. It reconnects, but never repeats a call: a kill must not happen twice. */
export class Connection {
  readonly #url: string;
  readonly #onChange: (state: PageState) => void;
  readonly #unanswered = new Map<number, PendingCall>();
  readonly #unsent: PendingCall[] = [];
  #socket: WebSocket | undefined;
  #state = INITIAL_STATE;
  #silenceTimer: number | undefined;
  #nextId = 0;

  constructor(url: string, onChange: (state: PageState) => void) {
    this.#url = url;
    this.#onChange = onChange;
  }

  open(): void {
    this.#socket = new WebSocket(this.#url);
    this.#socket.onmessage = ({ data }: MessageEvent<string>) =>
      this.#receive(JSON.parse(data) as ServerMessage);
    this.#socket.onclose = () => {
      for (const { reject } of [...this.#unanswered.values(), ...this.#unsent.splice(0)])
        reject(new Error(DISCONNECTED));
      this.#unanswered.clear();
      clearTimeout(this.#silenceTimer);
      this.#publish({ ...this.#state, isConnected: false });
      setTimeout(() => this.open(), RECONNECT_DELAY_MS);
    };
  }

  readonly call: Call = (type, request) =>
    new Promise<Calls[keyof Calls]['result']>((resolve, reject) => {
      if (this.#socket?.readyState !== WebSocket.OPEN) throw new Error(DISCONNECTED);
      if (!fitsInMessage(request)) throw new Error('That is too long to send.');
      this.#unsent.push({ request: { ...request, type }, resolve, reject });
      this.#send();
    });

  #send(): void {
    for (const pending of this.#unsent.splice(0, MAX_UNANSWERED - this.#unanswered.size)) {
      const id = this.#nextId++;
      this.#unanswered.set(id, pending);
      this.#socket?.send(JSON.stringify({ ...pending.request, id }));
    }
  }

  #receive(message: ServerMessage): void {
    if (!('id' in message)) {
      this.#watchForSilence();
      this.#publish(applyPush(this.#state, message));
      return;
    }
    const pending = this.#unanswered.get(message.id);
    this.#unanswered.delete(message.id);
    if (message.type === 'reply') pending?.resolve(message.result);
    else pending?.reject(new Error(message.message));
    this.#send();
  }

  #watchForSilence(): void {
    clearTimeout(this.#silenceTimer);
    this.#silenceTimer = setTimeout(() => {
      // It may be the page that has stalled, and then pushes are waiting.
      this.#silenceTimer = setTimeout(() => this.#publish({ ...this.#state, isSilent: true }), GRACE_MS);
    }, SILENCE_MS - GRACE_MS);
  }

  #publish(state: PageState): void {
    this.#state = state;
    this.#onChange(state);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
