import {
  type Address,
  formatAddress,
  NetworkError,
  type Socket,
  type ThreadPlatform,
  type Timer,
  type TlsClientOptions,
  toError,
  type Transport,
} from '@odradek/platform';
import {
  type Api,
  ApiVersionsApi,
  decodeResponse,
  encodeRequest,
  ErrorCode,
  FrameReader,
  isPrivateApi,
  KafkaError,
  lastApiVersionOfTransactions1,
  MalformedMessageError,
  type RequestInput,
  type ResponseOf,
  SaslAuthenticateApi,
  SaslHandshakeApi,
  type TransactionVersion,
} from '@odradek/protocol';
import { throwIfError } from './errors.ts';
import { logIn, type SaslOptions } from './sasl.ts';

const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;
const MAX_REQUESTS_IN_FLIGHT = 10_000;
/** The share of a SASL session after which the connection takes no new work. */
const USABLE_SESSION_SHARE = 0.85;
export const DEFAULT_REQUEST_TIMEOUT_MS = 40_000;

export interface ClientPlatform extends Pick<ThreadPlatform, 'clock' | 'random'> {
  readonly network: { readonly tcp: Pick<Transport, 'connect'> };
}

export interface ConnectionOptions {
  readonly clientId?: string;
  /** For connecting, and again for the first answer. Default 5 s. */
  readonly connectTimeoutMs?: number;
  /** Default 40 s, which outlasts the 30 s that requests usually give a broker. */
  readonly requestTimeoutMs?: number;
  /** Default 2, which Kafka has from 4.0. */
  readonly transactionVersion?: TransactionVersion;
  /** For SSL and SASL_SSL listeners. */
  readonly tls?: TlsClientOptions | undefined;
  /** For SASL_PLAINTEXT and SASL_SSL listeners. */
  readonly sasl?: SaslOptions | undefined;
}

interface PendingRequest {
  readonly timer: Timer;
  resolve(frame: Buffer): void;
  reject(error: Error): void;
}

/** One TCP connection to a broker. Requests may overlap, and are answered in order. */
export class Connection {
  readonly address: Address;
  readonly #platform: ClientPlatform;
  readonly #socket: Socket;
  readonly #options: ConnectionOptions;
  readonly #frames = new FrameReader(MAX_RESPONSE_BYTES);
  readonly #pending: PendingRequest[] = [];
  #brokerApis: ResponseOf<typeof ApiVersionsApi>['apiKeys'] = [];
  #nextCorrelationId = 0;
  #failure: Error | undefined;
  #answerCount = 0;
  #sessionEnd: Timer | undefined;
  #isRetired = false;

  /**
   * Connects, learns which versions the broker speaks, and logs in. Rejects with a NetworkError, or with a
   * KafkaError if the login is refused. `signal` closes it.
   */
  static async open(
    platform: ClientPlatform,
    address: Address,
    options: ConnectionOptions = {},
    signal?: AbortSignal,
  ): Promise<Connection> {
    const { connectTimeoutMs = 5000, tls, sasl } = options;
    const socket = await platform.network.tcp.connect(address, connectTimeoutMs, { tls });
    const connection = new Connection(platform, address, socket, options);
    if (signal?.aborted) connection.close();
    signal?.addEventListener('abort', () => connection.close());
    try {
      const response = await connection.send(ApiVersionsApi, {}, 0, connectTimeoutMs);
      throwIfError(response, 'ApiVersions');
      connection.#brokerApis = response.apiKeys;
      if (sasl) await connection.#authenticate(sasl);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  private constructor(
    platform: ClientPlatform,
    address: Address,
    socket: Socket,
    options: ConnectionOptions,
  ) {
    this.address = address;
    this.#platform = platform;
    this.#socket = socket;
    this.#options = options;
    socket.start({
      onData: (data) => this.#receive(data),
      onClose: () => this.#fail('ECONNRESET', `closed the connection${this.#adviceOnClose()}`),
    });
  }

  /** False too once its SASL session is near its end. It then closes as soon as nothing is in flight. */
  get isOpen(): boolean {
    return this.#failure === undefined && !this.#isRetired;
  }

  get requestTimeoutMs(): number {
    return this.#options.requestTimeoutMs ?? DEFAULT_REQUEST_TIMEOUT_MS;
  }

  get isClosed(): boolean {
    return this.#failure !== undefined;
  }

  /** The newest version that suits both ends. A private API is not advertised, so it is simply tried. */
  versionFor(api: Api): number {
    if (isPrivateApi(api)) return api.maxVersion;
    const range = this.#brokerApis.find(({ apiKey }) => apiKey === api.key);
    if (!range || range.maxVersion < api.minVersion || range.minVersion > api.maxVersion) {
      throw new KafkaError(
        ErrorCode.UNSUPPORTED_VERSION,
        `${formatAddress(this.address)} serves no version of ${api.name} that this client speaks`,
      );
    }
    const lastWanted = this.#options.transactionVersion === 1 ? lastApiVersionOfTransactions1(api) : Infinity;
    return Math.min(range.maxVersion, api.defaultVersion, lastWanted);
  }

  /** Error codes in the response are left to the caller. A timeout closes the connection. */
  async send<A extends Api>(
    api: A,
    body: RequestInput<A>,
    version = this.versionFor(api),
    timeoutMs = this.requestTimeoutMs,
  ): Promise<ResponseOf<A>> {
    if (this.#pending.length >= MAX_REQUESTS_IN_FLIGHT)
      throw new RangeError('Too many requests are in flight');
    const correlationId = this.post(api, body, version);
    const frame = await new Promise<Buffer>((resolve, reject) => {
      const timer = this.#platform.clock.schedule(timeoutMs, () =>
        this.#fail('ETIMEDOUT', `did not answer ${api.name} within ${timeoutMs} ms`),
      );
      this.#pending.push({ timer, resolve, reject });
    });
    try {
      const response = decodeResponse(api, version, frame);
      if (response.correlationId !== correlationId)
        throw new MalformedMessageError('It answers another request');
      return response.body;
    } catch (error) {
      throw this.#failProtocol(error);
    }
  }

  /** Sends a request without awaiting an answer, for Produce with acks=0. Returns its correlation id. */
  post<A extends Api>(api: A, body: RequestInput<A>, version = this.versionFor(api)): number {
    if (this.#failure) throw this.#failure;
    const correlationId = this.#nextCorrelationId;
    this.#nextCorrelationId = (correlationId + 1) & 0x7fffffff;
    this.#socket.write(encodeRequest(api, version, correlationId, this.#options.clientId ?? 'odradek', body));
    return correlationId;
  }

  /** Requests in flight reject. */
  close(): void {
    this.#fail('ECONNABORTED', 'was disconnected by this client');
  }

  async #authenticate(sasl: SaslOptions): Promise<void> {
    const subject = `Logging in to ${formatAddress(this.address)} ${'username' in sasl ? `as ${sasl.username}` : 'with a token'}`;
    const { errorCode, mechanisms } = await this.send(SaslHandshakeApi, { mechanism: sasl.mechanism });
    const errorMessage = `the listener offers ${mechanisms.join(', ') || 'no SASL'}`;
    throwIfError({ errorCode, errorMessage }, subject);
    await logIn(sasl, this.#platform.random, async (token) => {
      const response = await this.send(SaslAuthenticateApi, { authBytes: Buffer.from(token) });
      throwIfError(response, subject);
      if (response.sessionLifetimeMs > 0)
        this.#retireAfter(USABLE_SESSION_SHARE * response.sessionLifetimeMs);
      return response.authBytes.toString();
    });
  }

  #retireAfter(delayMs: number): void {
    if (this.#failure) return;
    this.#sessionEnd = this.#platform.clock.schedule(delayMs, () => {
      this.#isRetired = true;
      if (this.#pending.length === 0) this.close();
    });
  }

  /** A secured listener hangs up without a word on a client that lacks what it wants. */
  #adviceOnClose(): string {
    const { tls, sasl } = this.#options;
    if (this.#answerCount === 0)
      return tls ? ' (does it want a client certificate?)' : ' (does it want TLS?)';
    return this.#answerCount === 1 && !sasl ? ' (does it want SASL?)' : '';
  }

  #receive(data: Buffer): void {
    try {
      this.#frames.push(data);
      for (let frame = this.#frames.next(); frame; frame = this.#frames.next()) {
        const request = this.#pending.shift();
        if (!request) throw new MalformedMessageError('It answers a request that was never sent');
        request.timer.cancel();
        request.resolve(frame);
        this.#answerCount++;
      }
      if (this.#isRetired && this.#pending.length === 0) this.close();
    } catch (error) {
      this.#failProtocol(error);
    }
  }

  #failProtocol(cause: unknown): Error {
    return this.#fail('EPROTO', `does not speak Kafka's protocol (${toError(cause).message})`);
  }

  #fail(code: string, what: string): Error {
    if (this.#failure) return this.#failure;
    const failure = (this.#failure = new NetworkError(code, `${formatAddress(this.address)} ${what}`));
    this.#socket.destroy();
    this.#sessionEnd?.cancel();
    for (const request of this.#pending.splice(0)) {
      request.timer.cancel();
      request.reject(failure);
    }
    return failure;
  }
}
