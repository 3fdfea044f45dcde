// connection → decode → trace → faults → quota → authorize → handle → (back through each) → encode
import assert from 'node:assert/strict';
import { deferred } from '@odradek/platform';
import {
  type Api,
  encodeResponse,
  ErrorCode,
  joinMessages,
  KafkaError,
  type RequestOf,
  totalBytes,
} from '@odradek/protocol';
import { dropMisplacedHints } from '../apis/data/leader-hints.ts';
import type { Handler, Reply, RequestContext } from '../apis/handler.ts';

/** The one value that travels through the pipeline. A stage that changes it passes on a copy. */
export interface Exchange extends RequestContext {
  readonly handler: Handler;
  readonly request: RequestOf<Api>;
  readonly correlationId: number;
  readonly requestBytes: number;
  readonly startedAtMs: number;
}

/** A reply, or a promise of one. */
export type Outcome = ReturnType<Handler['handle']>;

/** The rest of the pipeline, from some stage on. Errors come back as replies. */
export type Step = (exchange: Exchange) => Outcome;

/**
 * May answer by itself, or call `next` and look at or change the reply. Pipelined requests take effect in order, so
 * a stage that waits before it calls `next` must hold the connection meanwhile.
 */
export type Stage = (exchange: Exchange, next: Step) => Outcome;

/** A stage that is not installed is not in the chain of calls. */
export function chain(stages: readonly (Stage | undefined)[]): Step {
  return stages.reduceRight<Step>((next, stage) => (stage ? (each) => stage(each, next) : next), handle);
}

/** Adds no wait to a reply that is ready. */
export function whenReady(outcome: Outcome, change: (reply: Reply<Api>) => Outcome): Outcome {
  return outcome instanceof Promise ? outcome.then(change) : change(outcome);
}

/** Joins the replies to the two parts of a request. With acks=0, the closing tells of the part that was refused. */
export function withRefusal(
  { handler, apiVersion }: Exchange,
  reply: Reply<Api>,
  refusal: Reply<Api>,
): Reply<Api> {
  if (typeof refusal === 'symbol') return refusal;
  if (typeof reply === 'symbol') return reply;
  const joined = joinMessages(handler.api.response.layout(apiVersion), reply, refusal);
  dropMisplacedHints(handler.api, apiVersion, joined);
  return joined;
}

/** What the reply will take on the wire. Encoding it copies no large batch. */
export function responseBytes({ handler, apiVersion }: Exchange, reply: Reply<Api>): number {
  return typeof reply === 'symbol' ? 0 : totalBytes(encodeResponse(handler.api, apiVersion, 0, reply));
}

/** As Kafka does (KIP-219): the answer leaves at once and tells the client to wait, and no request starts meanwhile. */
export function throttled(exchange: Exchange, reply: Reply<Api>, throttleTimeMs: number): Reply<Api> {
  mute(exchange, throttleTimeMs);
  return typeof reply === 'symbol' ? reply : { ...(reply as object), throttleTimeMs };
}

/** It ends when the client hangs up, so that no timer keeps a closed connection in memory. */
export function mute({ broker, connection }: Exchange, durationMs: number): void {
  const muted = deferred();
  const end = (): void => {
    timer.cancel();
    stopListening();
    muted.resolve();
  };
  const timer = broker.platform.clock.schedule(durationMs, end);
  const stopListening = connection.onClose(end);
  connection.holdUntil(muted.promise);
}

/** The last step. */
export function handle(exchange: Exchange): Outcome {
  try {
    const outcome = exchange.handler.handle(exchange.request, exchange);
    return outcome instanceof Promise ? outcome.catch((error: unknown) => fail(exchange, error)) : outcome;
  } catch (error) {
    return fail(exchange, error);
  }
}

function fail({ broker, handler, request }: Exchange, error: unknown): Reply<Api> {
  if (error instanceof KafkaError) return handler.errorResponse(request, error.code);
  // A broker whose invariant is broken must stop before it does harm.
  if (error instanceof assert.AssertionError) throw error;
  broker.platform.logger.error({ err: error }, `Failed to handle ${handler.api.name}`);
  return handler.errorResponse(request, ErrorCode.UNKNOWN_SERVER_ERROR);
}
