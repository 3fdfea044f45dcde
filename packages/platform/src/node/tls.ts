import { constants } from 'node:crypto';
import net from 'node:net';
import type tls from 'node:tls';
import { type Address, formatAddress, NetworkError } from '../network.ts';
import { subjectOf } from '../security/distinguished-name.ts';
import {
  TLS_FAILURE,
  type TlsClientOptions,
  type TlsPeer,
  type TlsServerOptions,
} from '../security/tls-options.ts';
import { load } from './lazy.ts';

export const DEFAULT_HANDSHAKE_TIMEOUT_MS = 10_000;

const loadTls = (): typeof tls => load('node:tls') as typeof tls;

type OpenSslError = NodeJS.ErrnoException & { readonly reason?: string };

/** A failure of the system, or a peer that hung up, keeps its code: the next attempt may succeed. */
export function toTlsError(error: OpenSslError, prefix = 'The TLS handshake failed'): NetworkError {
  const { syscall, code = '' } = error;
  const isFromSystem = code === 'ECONNRESET' || (syscall !== undefined && code !== 'EPROTO');
  const message = `${prefix}: ${error.reason ?? error.message.trim()}`;
  return new NetworkError(isFromSystem ? code : TLS_FAILURE, message, { cause: error });
}

export interface Secured {
  readonly stream: tls.TLSSocket;
  readonly peer: TlsPeer;
}

/** Runs the server's side of a handshake. If it rejects, the stream is destroyed. */
export type TlsAcceptor = (stream: net.Socket) => Promise<Secured>;

/** Throws a NetworkError if OpenSSL refuses the options. */
export function createTlsAcceptor(options: TlsServerOptions): TlsAcceptor {
  const server = createServer(options);
  // The server makes streams of its own, and only their addresses tell which accepted stream each one wraps.
  const waiting = new Map<string, (outcome: Secured | NetworkError) => void>();
  const keyOf = (stream: net.Socket): string =>
    [stream.localAddress, stream.remoteAddress, stream.remotePort].join();

  // Node drops an untrusted client without saying so.
  const orUntrusted = options.clientAuth === 'required' ? ', or its certificate is not trusted' : '';
  const cutShort = `The TLS handshake failed: the client left${orUntrusted}`;

  server.on('tlsClientError', (error, stream) => {
    waiting.get(keyOf(stream))?.(toTlsError(error));
    stream.destroy();
  });
  server.on('secureConnection', (stream) => {
    const settle = waiting.get(keyOf(stream));
    const outcome = verify(stream, options);
    stream.on('error', () => stream.destroy()).disableRenegotiation();
    settle?.(outcome);
    if (!settle || outcome instanceof Error) stream.destroy();
  });

  return (stream) =>
    new Promise((resolve, reject) => {
      const key = keyOf(stream);
      const onClose = (): void =>
        settle(new NetworkError(stream.bytesRead > 0 ? TLS_FAILURE : 'ECONNRESET', cutShort));
      const settle = (outcome: Secured | NetworkError): void => {
        waiting.delete(key);
        stream.off('close', onClose);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      stream.on('error', () => stream.destroy());
      if (stream.destroyed || stream.remotePort === undefined) {
        stream.destroy();
        onClose();
        return;
      }
      waiting.set(key, settle);
      server.emit('connection', stream.once('close', onClose));
    });
}

function createServer(options: TlsServerOptions): tls.Server {
  const { key, cert, ca, clientAuth = 'none', versions = ['TLSv1.2', 'TLSv1.3'], cipherSuites } = options;
  try {
    return loadTls().createServer({
      key,
      cert,
      ca,
      requestCert: clientAuth !== 'none',
      // Node has no setting for a certificate that is optional but must be valid, so `verify` checks too.
      rejectUnauthorized: clientAuth === 'required',
      // A resumed session would not show its certificate again, which may have expired since.
      secureOptions: clientAuth === 'none' ? 0 : constants.SSL_OP_NO_TICKET,
      minVersion: versions.includes('TLSv1.2') ? 'TLSv1.2' : 'TLSv1.3',
      maxVersion: versions.includes('TLSv1.3') ? 'TLSv1.3' : 'TLSv1.2',
      ciphers: cipherSuites?.map(openSslCipherName).join(':'),
    });
  } catch (error) {
    throw toTlsError(error as OpenSslError, 'OpenSSL refuses the key, certificate or cipher suites');
  }
}

/** TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 is ECDHE-RSA-AES128-GCM-SHA256. TLS 1.3's names are the same in both. */
function openSslCipherName(standardName: string): string {
  if (!standardName.includes('_WITH_')) return standardName;
  return standardName
    .replace(/^TLS_(?:RSA_)?/, '')
    .replaceAll(/WITH_|CBC_|(?<=AES)_|(?<=POLY1305)_SHA256/g, '')
    .replaceAll('_', '-');
}

function verify(stream: tls.TLSSocket, { clientAuth = 'none' }: TlsServerOptions): Secured | NetworkError {
  const refusal = (reason: string): NetworkError =>
    new NetworkError(TLS_FAILURE, `The TLS handshake failed: ${reason}`);
  const certificate = clientAuth === 'none' ? undefined : stream.getPeerX509Certificate();
  if (!certificate) {
    if (clientAuth === 'required') return refusal('the client showed no certificate');
    return { stream, peer: { subject: undefined } };
  }
  if (!stream.authorized)
    return refusal(`the client's certificate is not trusted (${String(stream.authorizationError)})`);
  try {
    return { stream, peer: { subject: subjectOf(certificate.raw) } };
  } catch {
    return refusal("the subject of the client's certificate cannot be read");
  }
}

/** Parsing keys and certificates costs more than a handshake, so connections share the result. */
const clientContexts = new WeakMap<TlsClientOptions, tls.SecureContext>();

/** The options for `tls.connect`. Throws a NetworkError if OpenSSL refuses them. */
export function tlsConnectOptions({ host }: Address, options: TlsClientOptions): tls.ConnectionOptions {
  const { key, cert, ca, verifyHostName = true } = options;
  try {
    if (!clientContexts.has(options))
      clientContexts.set(options, loadTls().createSecureContext({ key, cert, ca }));
  } catch (error) {
    throw toTlsError(error as OpenSslError, "OpenSSL refuses the client's key or certificate");
  }
  return {
    secureContext: clientContexts.get(options),
    rejectUnauthorized: true,
    ...(net.isIP(host) === 0 && { servername: host }),
    checkServerIdentity: (_dialled, certificate) =>
      verifyHostName ? loadTls().checkServerIdentity(host, certificate) : undefined,
  };
}

/** Runs the client's side of a handshake on a connected stream. If it rejects, the stream is destroyed. */
export function connectTls(
  socket: net.Socket,
  address: Address,
  options: TlsClientOptions,
  timeoutMs: number,
): Promise<tls.TLSSocket> {
  const prefix = `The TLS handshake with ${formatAddress(address)} failed`;
  return new Promise<tls.TLSSocket>((resolve, reject) => {
    const stream = loadTls().connect({ ...tlsConnectOptions(address, options), socket, host: address.host });
    const timer = setTimeout(
      () => reject(new NetworkError('ETIMEDOUT', `${prefix}: it timed out`)),
      Math.max(timeoutMs, 1),
    );
    stream.once('close', () => clearTimeout(timer));
    stream.on('error', (error: OpenSslError) => reject(toTlsError(error, prefix)));
    stream.once('secureConnect', () => {
      clearTimeout(timer);
      resolve(stream);
    });
  }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
}
