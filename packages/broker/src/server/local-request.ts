import assert from 'node:assert/strict';
import {
  type Api,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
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

const NO_CONNECTION: ClientConnectionInfo = {
  serial: 0,
  listenerName: '',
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
 * Serves an admin request of the program that hosts the broker. It is checked as any client's would be, but
 * it passes no listener and no authorizer.
 */
export async function serveLocalRequest<A extends Api>(
  broker: BrokerServices,
  api: A,
  input: RequestInput<A>,
): Promise<ResponseOf<A>> {
  const handler = HANDLERS.find((candidate) => candidate.api === api);
  assert(handler, `${api.name} is served`);
  const apiVersion = api.defaultVersion;
  // The codecs fill in the defaults.
  const { body } = decodeRequest(api, toFrame(encodeRequest(api, apiVersion, 0, null, input)));
  const reply = await handle({
    broker,
    handler,
    request: body,
    requestBytes: 0,
    correlationId: 0,
    startedAtMs: 0,
    connection: NO_CONNECTION,
    access: Access.UNRESTRICTED,
    apiVersion,
    clientId: null,
  });
  assert(typeof reply !== 'symbol', 'An admin request is answered');
  return decodeResponse(api, apiVersion, toFrame(encodeResponse(api, apiVersion, 0, reply))).body;
}
