import { type Clock, sleep } from '@odradek/platform';
import {
  AlterUserScramCredentialsApi,
  ApiVersionsApi,
  ErrorCode,
  peekRequestHeader,
  type ResponseInput,
  SaslAuthenticateApi,
  SaslHandshakeApi,
  type SaslMechanism,
} from '@odradek/protocol';
import { ANONYMOUS, CLOSE_CONNECTION, type SaslExchange } from '../apis/handler.ts';
import type { Answer } from '../server/request-dispatcher.ts';
import type { AuthenticationReporter } from './authentication-monitor.ts';
import type { ClientSession, Dispatcher } from './client-session.ts';
import type { SaslSettings } from './listener-security.ts';
import type { SaslServer, SaslStep } from './sasl-server.ts';

const OPEN_API_KEYS = [ApiVersionsApi.key, SaslHandshakeApi.key];

export interface SaslSessionParts {
  readonly clock: Clock;
  readonly settings: SaslSettings;
  readonly dispatcher: Dispatcher;
  readonly reporter: AuthenticationReporter;
  readonly createServer: (mechanism: SaslMechanism) => SaslServer;
  /** Ends the connection, after the answers that are ready. */
  readonly close: () => void;
}

interface Exchanging {
  readonly name: 'exchanging';
  readonly mechanism: SaslMechanism;
  readonly server: SaslServer;
  /** After SaslHandshake 0, tokens are frames of their own, with no header. */
  readonly hasBareTokens: boolean;
}

type State = { readonly name: 'new' | 'serving' | 'failed' } | Exchanging;

interface Login {
  readonly user: string;
  readonly principal: string;
  readonly mechanism: SaslMechanism;
  readonly expiresAtMs: number;
}

/**
 * A connection on a SASL listener goes from new, through exchanging tokens, to serving. A session that has an end
 * goes round again to renew it (KIP-368). Any misstep fails the connection for good.
 */
export class SaslSession implements ClientSession, SaslExchange {
  readonly sasl = this;
  readonly #parts: SaslSessionParts;
  #state: State = { name: 'new' };
  #login: Login | undefined;
  /** The answer to this client's latest request to change users. */
  #userChange: Promise<Answer> | undefined;

  constructor(parts: SaslSessionParts) {
    this.#parts = parts;
  }

  get principal(): string {
    return this.#login?.principal ?? ANONYMOUS;
  }

  get isAuthenticated(): boolean {
    return this.#login !== undefined;
  }

  isPipelined(frame: Buffer): boolean {
    return this.#state.name === 'serving' && this.#parts.dispatcher.isPipelined(frame);
  }

  readonly dispatch: Dispatcher['dispatch'] = (frame, connection, nowMs) => {
    const { dispatcher, reporter } = this.#parts;
    const state = this.#state;
    if (state.name === 'serving' && this.#login && nowMs < this.#login.expiresAtMs) {
      const answer = dispatcher.dispatch(frame, connection, nowMs);
      if (answer instanceof Promise && peekRequestHeader(frame).apiKey === AlterUserScramCredentialsApi.key)
        this.#userChange = answer;
      return answer;
    }
    if (state.name === 'failed') return CLOSE_CONNECTION;
    if (state.name === 'exchanging' && state.hasBareTokens) return this.#takeBareToken(state, frame);

    const { apiKey } = peekRequestHeader(frame);
    const isForLogin =
      apiKey === SaslAuthenticateApi.key ? state.name !== 'new' : OPEN_API_KEYS.includes(apiKey);
    if (isForLogin) return dispatcher.dispatch(frame, connection, nowMs);
    if (state.name !== 'serving')
      return this.#fail(`API ${apiKey} was asked before a login`, CLOSE_CONNECTION);
    this.#state = { name: 'failed' };
    reporter.count('expired_connections_killed_count');
    return CLOSE_CONNECTION;
  };

  /** Ends the connection, and the requests that wait on it, if the user that it logged in as is gone. */
  endUnless(exists: (user: string, mechanism: SaslMechanism) => boolean): void {
    const login = this.#login;
    if (!login || this.#state.name === 'failed' || exists(login.user, login.mechanism)) return;
    const { reporter, close } = this.#parts;
    this.#state = { name: 'failed' };
    reporter.count('expired_connections_killed_count');
    // A user who deletes itself is still told that it worked.
    void Promise.resolve(this.#userChange).then(close);
  }

  handshake(asked: string, apiVersion: number): ReturnType<SaslExchange['handshake']> {
    const mechanisms = [...this.#parts.settings.sessionLifetimesMs.keys()];
    const illegal = { errorCode: ErrorCode.ILLEGAL_SASL_STATE };
    if (this.#state.name === 'exchanging')
      return this.#fail('a second handshake came during a login', illegal);
    if (this.#login && (this.#login.expiresAtMs === Infinity || apiVersion === 0)) return illegal;

    const mechanism = mechanisms.find((enabled) => enabled === asked);
    if (!mechanism) {
      const refusal = { errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms };
      return this.#fail('its mechanism is not in sasl.enabled.mechanisms', refusal);
    }
    const server = this.#parts.createServer(mechanism);
    this.#state = { name: 'exchanging', mechanism, server, hasBareTokens: apiVersion === 0 };
    return { mechanisms };
  }

  authenticate(token: Buffer): ReturnType<SaslExchange['authenticate']> {
    const state = this.#state;
    if (state.name !== 'exchanging')
      return { errorCode: ErrorCode.ILLEGAL_SASL_STATE, errorMessage: 'No login is under way' };
    const step = this.#step(state, token);
    if (step.outcome === 'failure') return this.#fail(step.reason, refusalOf(state.mechanism), step.user);
    const sessionLifetimeMs = step.outcome === 'success' ? this.#lifetimeMs(state.mechanism) : 0;
    return { errorMessage: null, authBytes: Buffer.from(step.token), sessionLifetimeMs };
  }

  #takeBareToken(state: Exchanging, token: Buffer): Answer | Promise<Answer> {
    const step = this.#step(state, token);
    if (step.outcome === 'failure') return this.#fail(step.reason, CLOSE_CONNECTION, step.user);
    const [length, reply] = [Buffer.alloc(4), Buffer.from(step.token)];
    length.writeInt32BE(reply.length);
    return [Buffer.concat([length, reply])];
  }

  #step({ mechanism, server }: Exchanging, token: Buffer): SaslStep {
    const { clock, reporter } = this.#parts;
    const step = server(token.toString());
    if (step.outcome !== 'success') return step;
    const principal = `User:${step.user}`;
    const earlier = this.#login;
    if (earlier && (earlier.principal !== principal || earlier.mechanism !== mechanism))
      return { outcome: 'failure', reason: 'a session cannot change its user or mechanism', user: step.user };
    const expiresAtMs = clock.monotonicMs() + (this.#lifetimeMs(mechanism) || Infinity);
    this.#login = { user: step.user, principal, mechanism, expiresAtMs };
    this.#state = { name: 'serving' };
    reporter.count(earlier ? 'successful_reauthentication_total' : 'successful_authentication_total');
    return step;
  }

  #lifetimeMs(mechanism: SaslMechanism): number {
    return this.#parts.settings.sessionLifetimesMs.get(mechanism) ?? 0;
  }

  /** Gives the last answer after a delay, which slows a client that retries or guesses. */
  async #fail<const Last>(reason: string, lastAnswer: Last, user?: string): Promise<Last> {
    const { clock, settings, reporter, close } = this.#parts;
    this.#state = { name: 'failed' };
    reporter.fail(
      this.#login ? 'failed_reauthentication_total' : 'failed_authentication_total',
      reason,
      user,
    );
    await sleep(clock, settings.failureDelayMs);
    // kafka-python discards an answer that arrives together with the close.
    clock.schedule(settings.failureDelayMs, close);
    return lastAnswer;
  }
}

/** Kafka's words, which clients and their users' tests look for. They are the same whatever was wrong. */
function refusalOf(mechanism: SaslMechanism): ResponseInput<typeof SaslAuthenticateApi> {
  return {
    errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED,
    errorMessage:
      mechanism === 'PLAIN'
        ? 'Authentication failed: Invalid username or password'
        : `Authentication failed during authentication due to invalid credentials with SASL mechanism ${mechanism}`,
  };
}
