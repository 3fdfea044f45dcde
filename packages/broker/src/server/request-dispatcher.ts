import type { Histogram } from '@odradek/platform';
import {
  type Api,
  ApiVersionsApi,
  decodeRequest,
  encodeResponse,
  ErrorCode,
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
import { throttle } from '../quotas/throttle.ts';
import { chain, type Exchange, type Stage, type Step } from './pipeline.ts';
import { readRefused, RefusalLog, type RefusedRequest } from './refusals.ts';

/** A response's bytes, none at all, or the end of the connection. */
export type Answer = readonly Buffer[] | typeof CLOSE_CONNECTION;

/** What the program that hosts a broker may put in its pipeline. `odradek broker` puts nothing. */
export interface RequestHooks {
  readonly trace?: Stage;
  readonly faults?: Stage;
  readonly onRefusal?: (request: RefusedRequest) => void;
}

const LATENCY_BUCKETS_MS = [0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 5000, 30_000];

interface Route {
  readonly handler: Handler;
  latency?: Histogram;
}

/** The two ends of the pipeline: it decodes a request's frame, and encodes the reply that the stages give. */
export class RequestDispatcher {
  readonly #broker: BrokerServices;
  readonly #routes: Map<number, Route>;
  readonly #pipeline: Step;
  /** Takes its place while any quota is set. */
  readonly #meteredPipeline: Step;
  readonly #hooks: RequestHooks;
  readonly #refusalLog: RefusalLog;
  readonly #latencyOf: (labels: { request: string }) => Histogram;

  constructor(broker: BrokerServices, handlers: readonly Handler[], hooks: RequestHooks = {}) {
    this.#broker = broker;
    this.#routes = new Map(handlers.map((handler) => [handler.api.key, { handler }]));
    this.#pipeline = chain([hooks.trace, hooks.faults, broker.authorizer && enforce]);
    this.#meteredPipeline = chain([hooks.trace, hooks.faults, throttle, broker.authorizer && enforce]);
    this.#hooks = hooks;
    this.#refusalLog = new RefusalLog(broker.platform.logger);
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
    const api = route?.handler.api;
    if (!route || !api || apiVersion < api.minVersion || apiVersion > api.maxVersion) {
      const refused = readRefused(frame, api, connection, startedAtMs);
      this.#hooks.onRefusal?.(refused);
      if (api === ApiVersionsApi) return unsupportedApiVersions(correlationId);
      throw this.#refusalLog.errorFor(refused, api);
    }
    const { handler } = route;
    const { firstServedVersion = 0 } = handler;
    if (apiVersion < firstServedVersion)
      this.#refusalLog.noteTooOld(readRefused(frame, api, connection, startedAtMs), firstServedVersion);
    const { header, body } = decodeRequest(api, frame, connection.entryAllowance);
    const exchange: Exchange = {
      broker: this.#broker,
      connection,
      access: Access.UNRESTRICTED,
      apiVersion,
      clientId: header.clientId,
      handler,
      request: body,
      correlationId,
      requestBytes: frame.length,
      startedAtMs,
    };
    const pipeline = this.#broker.quotas.table.hasClientQuotas ? this.#meteredPipeline : this.#pipeline;
    const outcome = pipeline(exchange);
    if (outcome instanceof Promise) return outcome.then((reply) => this.#encode(route, exchange, reply));
    return this.#encode(route, exchange, outcome);
  }

  #encode(route: Route, { apiVersion, correlationId, startedAtMs }: Exchange, reply: Reply<Api>): Answer {
    const { clock, logger } = this.#broker.platform;
    const { api } = route.handler;
    route.latency ??= this.#latencyOf({ request: api.name });
    route.latency.observe(clock.monotonicMs() - startedAtMs);
    if (reply === NO_RESPONSE) return [];
    if (reply === CLOSE_CONNECTION) return CLOSE_CONNECTION;
    try {
      return encodeResponse(api, apiVersion, correlationId, reply);
    } catch (error) {
      logger.error({ err: error }, `Cannot encode a response to ${api.name} v${apiVersion}`);
      return CLOSE_CONNECTION;
    }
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
