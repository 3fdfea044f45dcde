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
import type { AnySaslServer, SaslStep } from './sasl-server.ts';

const OPEN_API_KEYS = [ApiVersionsApi.key, SaslHandshakeApi.key];

export interface SaslSessionParts {
  readonly clock: Clock;
  readonly settings: SaslSettings;
  readonly dispatcher: Dispatcher;
  readonly reporter: AuthenticationReporter;
  readonly createServer: (mechanism: SaslMechanism) => AnySaslServer;
  /** Ends the connection, after the answers that are ready. */
  readonly close: () => void;
}

interface Exchanging {
  readonly name: 'exchanging';
  readonly mechanism: SaslMechanism;
  readonly server: AnySaslServer;
  /** After SaslHandshake 0, tokens are frames of their own, with no header. */
  readonly hasBareTokens: boolean;
  /** The login has failed, and the client is to answer this before it is told so. */
  readonly challenge?: string;
}

type State = { readonly name: 'new' | 'serving' | 'failed' } | Exchanging;

interface Login {
  readonly user: string;
  readonly principal: string;
  readonly mechanism: SaslMechanism;
  readonly lifetimeMs: number;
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
    // kafkajs takes a challenge for a success. Why it failed is in the log already.
    if (state.name === 'exchanging' && state.challenge) return this.#refuse(CLOSE_CONNECTION);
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
    return this.#exchange(state, token, refusalOf(state), (authBytes) => {
      const lifetimeMs = this.#state.name === 'serving' ? this.#login?.lifetimeMs : undefined;
      return {
        errorMessage: null,
        authBytes,
        sessionLifetimeMs: lifetimeMs === Infinity ? 0 : (lifetimeMs ?? 0),
      };
    });
  }

  #takeBareToken(state: Exchanging, token: Buffer): Answer | Promise<Answer> {
    return this.#exchange<Answer>(state, token, CLOSE_CONNECTION, (reply) => {
      const length = Buffer.alloc(4);
      length.writeInt32BE(reply.length);
      return [Buffer.concat([length, reply])];
    });
  }

  /** Gives a token to the mechanism. The connection starts no other request until this one is answered. */
  #exchange<Reply>(
    state: Exchanging,
    token: Buffer,
    refusal: Reply,
    replyWith: (token: Buffer) => Reply,
  ): Reply | Promise<Reply> {
    if (state.challenge) return this.#refuse(refusal);
    const follow = (step: SaslStep): Reply | Promise<Reply> => {
      // Its user was deleted meanwhile.
      if (this.#state !== state) return refusal;
      if (step.outcome === 'continue') return replyWith(Buffer.from(step.token));
      if (step.outcome === 'success') {
        if (this.#logIn(state.mechanism, step)) return replyWith(Buffer.from(step.token));
        return this.#fail('a session cannot change its user or mechanism', refusal, step.user);
      }
      const { reason, user, challenge } = step;
      if (!challenge) return this.#fail(reason, refusal, user);
      this.#report(reason, user);
      this.#state = { ...state, challenge };
      return replyWith(Buffer.from(challenge));
    };
    const step = state.server(token.toString());
    return step instanceof Promise ? step.then(follow) : follow(step);
  }

  /** The session ends with its credential, or after connections.max.reauth.ms if that is sooner. */
  #logIn(mechanism: SaslMechanism, step: Extract<SaslStep, { outcome: 'success' }>): boolean {
    const { clock, reporter, settings } = this.#parts;
    const { user } = step;
    const earlier = this.#login;
    if (earlier && (earlier.user !== user || earlier.mechanism !== mechanism)) return false;
    const lifetimeMs = Math.min(
      settings.sessionLifetimesMs.get(mechanism) || Infinity,
      step.lifetimeMs ?? Infinity,
    );
    const expiresAtMs = clock.monotonicMs() + lifetimeMs;
    this.#login = { user, principal: `User:${user}`, mechanism, lifetimeMs, expiresAtMs };
    this.#state = { name: 'serving' };
    reporter.count(earlier ? 'successful_reauthentication_total' : 'successful_authentication_total');
    return true;
  }

  #fail<const Last>(reason: string, lastAnswer: Last, user?: string): Promise<Last> {
    this.#report(reason, user);
    return this.#refuse(lastAnswer);
  }

  #report(reason: string, user: string | undefined): void {
    const event = this.#login ? 'failed_reauthentication_total' : 'failed_authentication_total';
    this.#parts.reporter.fail(event, reason, user);
  }

  /** Gives the last answer after a delay, which slows a client that retries or guesses. */
  async #refuse<const Last>(lastAnswer: Last): Promise<Last> {
    const { clock, settings, close } = this.#parts;
    this.#state = { name: 'failed' };
    await sleep(clock, settings.failureDelayMs);
    // kafka-python discards an answer that arrives together with the close.
    clock.schedule(settings.failureDelayMs, close);
    return lastAnswer;
  }
}

/** Kafka's words, which clients and their users' tests look for. They are the same whatever was wrong. */
function refusalOf({ mechanism, challenge }: Exchanging): ResponseInput<typeof SaslAuthenticateApi> {
  return {
    errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED,
    errorMessage:
      challenge ??
      (mechanism === 'PLAIN'
        ? 'Authentication failed: Invalid username or password'
        : `Authentication failed during authentication due to invalid credentials with SASL mechanism ${mechanism}`),
  };
}
