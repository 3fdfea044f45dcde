import assert from 'node:assert/strict';
import {
  type Api,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  peekRequestHeader,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { AppendOrder } from '../apis/data/append-order.ts';
import { ANONYMOUS, type ClientConnectionInfo } from '../apis/handler.ts';
import { HANDLERS } from '../apis/index.ts';
import { Access } from '../authorization/access.ts';
import type { BrokerServices } from '../broker-services.ts';
import { handle } from './pipeline.ts';

const LENGTH_BYTES = 4;

type LocalServices = BrokerServices & { readonly listeners: readonly { readonly name: string }[] };

const NO_CONNECTION: Omit<ClientConnectionInfo, 'listenerName'> = {
  serial: 0,
  clientHost: '',
  principal: ANONYMOUS,
  onClose: () => () => undefined,
  isClosed: false,
  isDropped: false,
  report: () => undefined,
  entryAllowance: { max: Infinity, used: 0 },
  holdUntil: () => undefined,
  appendOrder: new AppendOrder(),
  holdFetched: () => Infinity,
};

const toFrame = (parts: readonly Buffer[]): Buffer => Buffer.concat(parts).subarray(LENGTH_BYTES);

/**
 * Serves a request of the program that hosts the broker. It is checked as any client's would be, but it passes
 * no listener and no authorizer. It takes a frame without its length, and gives one with it.
 */
export async function serveLocalFrame(broker: LocalServices, frame: Buffer): Promise<Buffer[]> {
  const { apiKey, apiVersion, correlationId } = peekRequestHeader(frame);
  const handler = HANDLERS.find(({ api }) => api.key === apiKey);
  assert(handler, `API ${apiKey} is served`);
  const reply = await handle({
    broker,
    handler,
    request: decodeRequest(handler.api, frame).body,
    requestBytes: 0,
    correlationId,
    startedAtMs: 0,
    connection: { ...NO_CONNECTION, listenerName: broker.listeners[0]?.name ?? '' },
    access: Access.UNRESTRICTED,
    apiVersion,
    clientId: null,
  });
  assert(typeof reply !== 'symbol', 'A local request is answered');
  return encodeResponse(handler.api, apiVersion, correlationId, reply);
}

export async function serveLocalRequest<A extends Api>(
  broker: LocalServices,
  api: A,
  input: RequestInput<A>,
): Promise<ResponseOf<A>> {
  const request = toFrame(encodeRequest(api, api.defaultVersion, 0, null, input));
  return decodeResponse(api, api.defaultVersion, toFrame(await serveLocalFrame(broker, request))).body;
}
