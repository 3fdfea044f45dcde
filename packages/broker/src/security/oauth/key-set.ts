import {
  decodeText,
  messageOf,
  NetworkError,
  pathOfFileUrl,
  type Platform,
  sleep,
  ThrottledLog,
  UserError,
} from '@odradek/platform';
import type { JSONWebKeySet, JWTVerifyGetKey } from 'jose';
import type { KeySource } from './oauth-settings.ts';

const FETCH_TIMEOUT_MS = 5000;
const MAX_KEY_SET_BYTES = 1024 * 1024;
/** Anyone can ask for a key that is not known, and must not make the broker flood the provider. */
const MIN_READ_INTERVAL_MS = 1000;

export type KeySetHost = Pick<Platform, 'clock' | 'logger'> & {
  readonly disk: Pick<Platform['disk'], 'readFile'>;
  readonly network: Pick<Platform['network'], 'getHttp'>;
};

/** A provider's public keys (RFC 7517). They are read again when a login finds them old, or lacking. */
export class KeySet {
  readonly #host: KeySetHost;
  readonly #source: KeySource;
  readonly #log: ThrottledLog;
  #keys: JWTVerifyGetKey;
  #triedAtMs: number;
  #hasFailed = false;
  #reading: Promise<void> | undefined;

  /** As in Kafka, a provider is retried with a doubling pause, and a broker does not start without its keys. */
  static async open(host: KeySetHost, source: KeySource): Promise<KeySet> {
    const deadlineMs = host.clock.monotonicMs() + source.maxBackoffMs;
    for (let pauseMs = source.backoffMs; ; pauseMs *= 2) {
      try {
        return new KeySet(host, source, await readKeys(host, source));
      } catch (error) {
        if (!(error instanceof NetworkError) || host.clock.monotonicMs() + pauseMs > deadlineMs)
          throw new UserError(describeFailure(source, error));
      }
      await sleep(host.clock, pauseMs);
    }
  }

  private constructor(host: KeySetHost, source: KeySource, keys: JWTVerifyGetKey) {
    this.#host = host;
    this.#source = source;
    this.#log = new ThrottledLog(host);
    this.#keys = keys;
    this.#triedAtMs = host.clock.monotonicMs();
  }

  async current(): Promise<JWTVerifyGetKey> {
    const isCheap = this.#hasFailed || this.#source.url.protocol === 'file:';
    const maxAgeMs = Math.max(isCheap ? 0 : this.#source.refreshMs, MIN_READ_INTERVAL_MS);
    if (this.#host.clock.monotonicMs() - this.#triedAtMs < maxAgeMs) return this.#keys;
    const refreshed = this.refresh();
    // While the provider is down, logins do not wait for it.
    return this.#hasFailed ? this.#keys : refreshed;
  }

  /** Callers share one read. If it fails, the keys stay as they were. */
  async refresh(): Promise<JWTVerifyGetKey> {
    await (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
    return this.#keys;
  }

  async #read(): Promise<void> {
    const { clock } = this.#host;
    const restMs = this.#triedAtMs + MIN_READ_INTERVAL_MS - clock.monotonicMs();
    if (restMs > 0) await sleep(clock, restMs);
    try {
      this.#keys = await readKeys(this.#host, this.#source);
      this.#hasFailed = false;
    } catch (error) {
      this.#hasFailed = true;
      this.#log.warn({}, `${describeFailure(this.#source, error)}. The earlier keys stay in use.`);
    }
    this.#triedAtMs = clock.monotonicMs();
  }
}

async function readKeys(host: KeySetHost, source: KeySource): Promise<JWTVerifyGetKey> {
  const { createLocalJWKSet } = await import('jose');
  const text = await readText(host, source);
  try {
    return createLocalJWKSet(JSON.parse(text) as JSONWebKeySet);
  } catch {
    // The parser's message would quote the file, which may be a secret that was named by mistake.
    throw new UserError('it is not a JSON Web Key Set');
  }
}

async function readText({ disk, network }: KeySetHost, { url, tls }: KeySource): Promise<string> {
  if (url.protocol === 'file:') {
    const content = disk.readFile(pathOfFileUrl(url));
    if (!content) throw new UserError('there is no such file');
    return decodeText(content);
  }
  const { status, body } = await network.getHttp(url, {
    timeoutMs: FETCH_TIMEOUT_MS,
    maxBytes: MAX_KEY_SET_BYTES,
    tls,
  });
  if (status === 200) return body;
  const message = `its server answered with status ${status}`;
  throw status >= 500 ? new NetworkError('EHTTP', message) : new UserError(message);
}

/** Without a password or a query that the URL may hold. */
function describeFailure({ url }: KeySource, error: unknown): string {
  return `Cannot read the keys at ${url.protocol}//${url.host}${url.pathname}: ${messageOf(error)}`;
}
