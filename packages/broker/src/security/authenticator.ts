import assert from 'node:assert/strict';
import { type ClusterImage, scramCredentialOf } from '@odradek/metadata';
import { type Platform, type Socket, TLS_FAILURE, NetworkError } from '@odradek/platform';
import type { SaslMechanism } from '@odradek/protocol';
import { AuthenticationMonitor } from './authentication-monitor.ts';
import { CertificateSession } from './certificate-session.ts';
import type { ClientSession, Dispatcher } from './client-session.ts';
import type { ListenerSecurity, SaslSettings } from './listener-security.ts';
import { oauthServer } from './oauth/oauth-server.ts';
import { plainServer } from './plain-server.ts';
import type { AnySaslServer } from './sasl-server.ts';
import { SaslSession } from './sasl-session.ts';
import { scramServer } from './scram-server.ts';

const NONCE_BYTES = 24;

export interface AuthenticatorParts {
  readonly platform: Pick<Platform, 'clock' | 'logger' | 'metrics' | 'random'>;
  readonly listeners: ReadonlyMap<string, ListenerSecurity>;
  readonly image: ClusterImage;
  /** See ScramServerOptions. */
  readonly decoyKey: string;
}

/** Gives each connection on a secured listener its session. */
export class Authenticator {
  readonly #parts: AuthenticatorParts;
  readonly #monitor: AuthenticationMonitor;
  readonly #saslSessions = new Map<Socket, SaslSession>();

  constructor(parts: AuthenticatorParts) {
    this.#parts = parts;
    this.#monitor = new AuthenticationMonitor(parts.platform, [...parts.listeners.keys()]);
  }

  /** Undefined on a PLAINTEXT listener. */
  openSession(
    listenerName: string,
    socket: Socket,
    dispatcher: Dispatcher,
    close: () => void,
  ): ClientSession | undefined {
    const listener = this.#parts.listeners.get(listenerName);
    if (!listener) return undefined;
    const { sasl: settings, userOfSubject } = listener;
    const reporter = this.#monitor.reporterFor(listenerName, socket.remoteAddress);
    if (!settings) return new CertificateSession({ socket, dispatcher, reporter, userOfSubject });
    const { clock } = this.#parts.platform;
    const createServer = (mechanism: SaslMechanism): AnySaslServer => this.#createServer(mechanism, settings);
    const session = new SaslSession({ clock, settings, dispatcher, reporter, createServer, close });
    this.#saslSessions.set(socket, session);
    return session;
  }

  /** A new password ends nothing, so that it can be rolled out to clients that run. */
  endSessionsOfDeletedUsers(): void {
    const { image } = this.#parts;
    for (const session of this.#saslSessions.values()) {
      session.endUnless(
        (user, mechanism) =>
          mechanism === 'PLAIN' ||
          mechanism === 'OAUTHBEARER' ||
          scramCredentialOf(image.userConfig(user), mechanism) !== undefined,
      );
    }
  }

  noteClose(listenerName: string, socket: Socket, error: Error | undefined): void {
    this.#saslSessions.delete(socket);
    // A health check that connects and leaves without a word is no failure.
    if (!(error instanceof NetworkError) || error.code !== TLS_FAILURE) return;
    this.#monitor
      .reporterFor(listenerName, socket.remoteAddress)
      .fail('failed_authentication_total', error.message);
  }

  #createServer(mechanism: SaslMechanism, { passwords, validateToken }: SaslSettings): AnySaslServer {
    if (mechanism === 'PLAIN') return plainServer(passwords);
    if (mechanism === 'OAUTHBEARER') {
      assert(validateToken, "The provider's keys are fetched before a listener serves");
      return oauthServer(validateToken);
    }
    const { platform, image, decoyKey } = this.#parts;
    return scramServer({
      mechanism,
      credentialOf: (user) => scramCredentialOf(image.userConfig(user), mechanism),
      serverNonce: platform.random.bytes(NONCE_BYTES).toString('base64url'),
      decoyKey,
    });
  }
}
