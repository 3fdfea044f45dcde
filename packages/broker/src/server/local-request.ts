import assert from 'node:assert/strict';
import {
  type Api,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  KafkaError,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { ANONYMOUS, type ClientConnectionInfo, type Handler, type Reply } from '../apis/handler.ts';
import { HANDLERS } from '../apis/index.ts';
import { Access } from '../authorization/access.ts';
import type { BrokerServices } from '../broker-services.ts';

const LENGTH_BYTES = 4;

const NO_CONNECTION: ClientConnectionInfo = {
  listenerName: '',
  clientHost: '',
  principal: ANONYMOUS,
  onClose: () => () => undefined,
  isClosed: false,
  isDropped: false,
  report: () => undefined,
  entryAllowance: { max: Infinity, used: 0 },
  holdUntil: () => undefined,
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
  const handler = HANDLERS.find((candidate) => candidate.api === api) as Handler<A> | undefined;
  assert(handler, `${api.name} is served`);
  const apiVersion = api.defaultVersion;
  // The codecs fill in the defaults.
  const { body } = decodeRequest(api, toFrame(encodeRequest(api, apiVersion, 0, null, input)));
  const context = {
    broker,
    connection: NO_CONNECTION,
    access: Access.UNRESTRICTED,
    apiVersion,
    clientId: null,
  };
  let reply: Reply<A>;
  try {
    reply = await handler.handle(body, context);
  } catch (error) {
    if (!(error instanceof KafkaError)) throw error;
    reply = handler.errorResponse(body, error.code);
  }
  assert(typeof reply !== 'symbol', 'An admin request is answered');
  return decodeResponse(api, apiVersion, toFrame(encodeResponse(api, apiVersion, 0, reply))).body;
}
