import assert from 'node:assert/strict';
import type { Histogram } from '@odradek/platform';
import {
  type Api,
  ApiVersionsApi,
  decodeRequest,
  encodeResponse,
  ErrorCode,
  KafkaError,
  MalformedMessageError,
  peekRequestHeader,
} from '@odradek/protocol';
import {
  type ClientConnectionInfo,
  CLOSE_CONNECTION,
  type Handler,
  NO_RESPONSE,
  type Reply,
} from '../apis/handler.ts';
import { Access } from '../authorization/access.ts';
import { enforce } from '../authorization/enforce.ts';
import type { BrokerServices } from '../broker-services.ts';

/** A response's bytes, none at all, or the end of the connection. */
export type Answer = readonly Buffer[] | typeof CLOSE_CONNECTION;

/** May name an error code with which to answer a request instead of carrying it out. */
export type RequestInterceptor = (apiName: string) => number | undefined;

const LATENCY_BUCKETS_MS = [0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 5000, 30_000];

interface Route {
  readonly handler: Handler;
  latency?: Histogram;
}

/** Turns a request's frame into its answer. */
export class RequestDispatcher {
  readonly #broker: BrokerServices;
  readonly #routes: Map<number, Route>;
  readonly #intercept: RequestInterceptor | undefined;
  readonly #latencyOf: (labels: { request: string }) => Histogram;

  constructor(broker: BrokerServices, handlers: readonly Handler[], intercept?: RequestInterceptor) {
    this.#broker = broker;
    this.#routes = new Map(handlers.map((handler) => [handler.api.key, { handler }]));
    this.#intercept = intercept;
    this.#latencyOf = broker.platform.metrics.histogram(
      {
        name: 'kafka_network_requestmetrics_totaltimems',
        help: 'Time from the start of a request to its response, waiting included.',
        labelNames: ['request'],
      },
      LATENCY_BUCKETS_MS,
    );
  }

  /** Throws MalformedMessageError. */
  isPipelined(frame: Buffer): boolean {
    return this.#routes.get(peekRequestHeader(frame).apiKey)?.handler.isPipelined === true;
  }

  /** Throws MalformedMessageError if the request cannot be understood, and so cannot be answered. */
  dispatch(frame: Buffer, connection: ClientConnectionInfo, startedAtMs: number): Answer | Promise<Answer> {
    const { apiKey, apiVersion, correlationId } = peekRequestHeader(frame);
    const route = this.#routes.get(apiKey);
    if (!route) throw new MalformedMessageError(`API ${apiKey} is not served`);
    const { handler } = route;
    const { api } = handler;
    if (apiVersion < api.minVersion || apiVersion > api.maxVersion) {
      if (apiKey === ApiVersionsApi.key) return unsupportedApiVersions(correlationId);
      throw new MalformedMessageError(`Version ${apiVersion} of ${api.name} is not served`);
    }
    const { header, body } = decodeRequest(api, frame, connection.entryAllowance);

    const answer = (reply: Reply<Api>): Answer => {
      route.latency ??= this.#latencyOf({ request: api.name });
      route.latency.observe(this.#broker.platform.clock.monotonicMs() - startedAtMs);
      return this.#encode(api, apiVersion, correlationId, reply);
    };
    const fail = (error: unknown): Answer =>
      answer(handler.errorResponse(body, this.#errorCodeOf(api, error)));

    const injectedCode = this.#intercept?.(api.name);
    if (injectedCode !== undefined) return answer(handler.errorResponse(body, injectedCode));
    try {
      const broker = this.#broker;
      const { authorizer } = broker;
      const access = authorizer
        ? new Access({
            authorizer,
            client: connection,
            apiName: api.name,
            authorization: handler.authorization,
          })
        : Access.UNRESTRICTED;
      const context = { broker, connection, access, apiVersion, clientId: header.clientId };
      const reply = authorizer ? enforce(handler, body, context) : handler.handle(body, context);
      return reply instanceof Promise ? reply.then(answer, fail) : answer(reply);
    } catch (error) {
      return fail(error);
    }
  }

  #encode(api: Api, version: number, correlationId: number, reply: Reply<Api>): Answer {
    if (reply === NO_RESPONSE) return [];
    if (reply === CLOSE_CONNECTION) return CLOSE_CONNECTION;
    try {
      return encodeResponse(api, version, correlationId, reply);
    } catch (error) {
      this.#broker.platform.logger.error(
        { err: error },
        `Cannot encode a response to ${api.name} v${version}`,
      );
      return CLOSE_CONNECTION;
    }
  }

  #errorCodeOf(api: Api, error: unknown): number {
    if (error instanceof KafkaError) return error.code;
    // A broker whose invariant is broken must stop before it does harm.
    if (error instanceof assert.AssertionError) throw error;
    this.#broker.platform.logger.error({ err: error }, `Failed to handle ${api.name}`);
    return ErrorCode.UNKNOWN_SERVER_ERROR;
  }
}

/** Every client can read version 0, and learns from it which version to ask with. */
function unsupportedApiVersions(correlationId: number): Answer {
  const { key: apiKey, minVersion, maxVersion } = ApiVersionsApi;
  return encodeResponse(ApiVersionsApi, 0, correlationId, {
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: [{ apiKey, minVersion, maxVersion }],
  });
}
