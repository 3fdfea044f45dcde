import type { Logger } from '@odradek/platform';
import {
  type Api,
  FetchApi,
  MalformedMessageError,
  peekClientId,
  peekRequestHeader,
  UNSERVED_API_NAMES,
} from '@odradek/protocol';
import type { ClientConnectionInfo } from '../apis/handler.ts';

const MAX_LOGGED_KINDS = 100;
const MAX_CLIENT_ID_CHARACTERS = 255;
/** Only the versions of Produce and Fetch that carry that format are too old to be served. */
const OLD_FORMAT =
  '. The client needs the message format from before Kafka 0.11: upgrade it, or set its broker version to 0.11 or later';

/** A request of an API, or a version, that the broker does not serve. Only its header can be read. */
export interface RefusedRequest {
  readonly connection: ClientConnectionInfo;
  readonly apiName: string;
  readonly apiVersion: number;
  readonly correlationId: number;
  readonly clientId: string | null;
  readonly startedAtMs: number;
}

/** It closes the connection as any malformed request does, but the log has its line already. */
export class UnservedRequestError extends MalformedMessageError {}

export function readRefused(
  frame: Buffer,
  api: Api | undefined,
  connection: ClientConnectionInfo,
  startedAtMs: number,
): RefusedRequest {
  const { apiKey, apiVersion, correlationId } = peekRequestHeader(frame);
  const apiName = api?.name ?? UNSERVED_API_NAMES[apiKey] ?? `API ${apiKey}`;
  const clientId = peekClientId(frame)?.slice(0, MAX_CLIENT_ID_CHARACTERS) ?? null;
  return { connection, apiName, apiVersion, correlationId, clientId, startedAtMs };
}

/** A client that is refused may try for ever without a word. So the broker says why, once for each API and version. */
export class RefusalLog {
  readonly #logger: Logger;
  readonly #logged = new Set<string>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  errorFor(request: RefusedRequest, api: Api | undefined): Error {
    const { apiName, apiVersion } = request;
    const message = api
      ? `Version ${apiVersion} of ${apiName} is not served, only ${api.minVersion} to ${api.maxVersion}${api === FetchApi && apiVersion < api.minVersion ? OLD_FORMAT : ''}`
      : `${apiName} is not served`;
    const isLogged = this.#logOnce(request, `Closing a connection: ${message}`);
    return isLogged ? new UnservedRequestError(message) : new MalformedMessageError(message);
  }

  /** For a version that is advertised, and so gets an error from its handler and keeps its connection. */
  noteTooOld(request: RefusedRequest, firstServedVersion: number): void {
    const { apiName, apiVersion } = request;
    this.#logOnce(
      request,
      `Refusing a request: Version ${apiVersion} of ${apiName} is not served, only ${firstServedVersion} and later${OLD_FORMAT}`,
    );
  }

  /** False if there is no room for another kind of line. */
  #logOnce({ clientId, connection }: RefusedRequest, line: string): boolean {
    if (this.#logged.has(line)) return true;
    if (this.#logged.size >= MAX_LOGGED_KINDS) return false;
    this.#logged.add(line);
    this.#logger.warn({ client: connection.clientHost, clientId }, line);
    return true;
  }
}
