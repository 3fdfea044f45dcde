import assert from 'node:assert/strict';
import type { Socket } from '@odradek/platform';
import { ANONYMOUS, CLOSE_CONNECTION } from '../apis/handler.ts';
import type { AuthenticationReporter } from './authentication-monitor.ts';
import type { ClientSession, Dispatcher } from './client-session.ts';
import type { PrincipalMapper } from './principal-rules.ts';

export interface CertificateSessionParts {
  readonly socket: Pick<Socket, 'tlsPeer'>;
  readonly dispatcher: Dispatcher;
  readonly reporter: AuthenticationReporter;
  readonly userOfSubject: PrincipalMapper;
}

/** On an SSL listener a client is who its certificate says, or anonymous if it showed none. */
export class CertificateSession implements ClientSession {
  readonly sasl = undefined;
  readonly #parts: CertificateSessionParts;
  /** Known from the first request on. */
  #principal: string | undefined;

  constructor(parts: CertificateSessionParts) {
    this.#parts = parts;
  }

  get principal(): string {
    return this.#principal ?? ANONYMOUS;
  }

  get isAuthenticated(): boolean {
    return this.#parts.socket.tlsPeer !== undefined;
  }

  isPipelined(frame: Buffer): boolean {
    return this.#principal !== undefined && this.#parts.dispatcher.isPipelined(frame);
  }

  readonly dispatch: Dispatcher['dispatch'] = (frame, connection, startedAtMs) => {
    this.#principal ??= this.#identify();
    if (this.#principal === undefined) return CLOSE_CONNECTION;
    return this.#parts.dispatcher.dispatch(frame, connection, startedAtMs);
  };

  #identify(): string | undefined {
    const { socket, reporter, userOfSubject } = this.#parts;
    assert(socket.tlsPeer, 'No request comes before the end of the TLS handshake');
    const { subject } = socket.tlsPeer;
    const user = subject === undefined ? undefined : userOfSubject(subject);
    if (subject !== undefined && user === undefined) {
      reporter.fail('failed_authentication_total', 'no rule in ssl.principal.mapping.rules matches', subject);
      return undefined;
    }
    reporter.count('successful_authentication_total');
    return user === undefined ? ANONYMOUS : `User:${user}`;
  }
}
