import assert from 'node:assert/strict';
import {
  type Api,
  type EntryAllowance,
  mentions,
  type RequestOf,
  type ResponseInput,
  type SaslAuthenticateApi,
  type SaslHandshakeApi,
} from '@odradek/protocol';
import type { Access } from '../authorization/access.ts';
import { type Authorization, NAME_KINDS, OPEN_TO_ALL } from '../authorization/rules.ts';
import type { BrokerServices } from '../broker-services.ts';
import type { Limit } from '../limits/limit-reporter.ts';
import type { AppendOrder } from './data/append-order.ts';

/** Answers nothing, as for a produce with acks=0. */
export const NO_RESPONSE = Symbol('no response');
/** Answers by closing the connection, once the earlier responses have left. */
export const CLOSE_CONNECTION = Symbol('close connection');

export type Reply<A extends Api> = ResponseInput<A> | typeof NO_RESPONSE | typeof CLOSE_CONNECTION;

/** The principal of a client that has not authenticated. */
export const ANONYMOUS = 'User:ANONYMOUS';

type Answering<A extends Api> = ResponseInput<A> | Promise<ResponseInput<A>>;

/** A connection's logins. */
export interface SaslExchange {
  readonly isAuthenticated: boolean;
  handshake(mechanism: string, apiVersion: number): Answering<typeof SaslHandshakeApi>;
  authenticate(token: Buffer): Answering<typeof SaslAuthenticateApi>;
}

export interface ClientConnectionInfo {
  /** Rises as the broker accepts connections. */
  readonly serial: number;
  readonly listenerName: string;
  readonly clientHost: string;
  /** Who the client is, as ACLs name it: `User:alice`. */
  readonly principal: string;
  /** Only on a SASL listener. */
  readonly sasl?: SaslExchange | undefined;
  /** Lets a request that waits give up when its client has gone. Returns a function that unsubscribes. */
  onClose(listener: () => void): () => void;
  readonly isClosed: boolean;
  /** The broker has ended it for passing a limit, and what it sent need not take effect. */
  readonly isDropped: boolean;
  /** Counts that the client has met a limit, and logs it at a bounded rate. */
  report(limit: Limit, message: string): void;
  /** For the request that is being decoded. */
  readonly entryAllowance: EntryAllowance;
  /** Starts no later request until `work` settles, which lets a pipelined handler take effect late, and in order. */
  holdUntil(work: Promise<unknown>): void;
  readonly appendOrder: AppendOrder;
  /** Notes the bytes of records that a fetch has read, and returns how many it may hold in all. */
  holdFetched(bytes: number): number;
}

/** Throws a KafkaError while the client is over its quota. Returns a function that refunds the charge. */
export type ChargeMutations = (partitionCount: number) => () => void;

export interface RequestContext {
  readonly broker: BrokerServices;
  readonly connection: ClientConnectionInfo;
  readonly access: Access;
  readonly apiVersion: number;
  readonly clientId: string | null;
  /** Only if the client has a controller_mutation_rate. */
  readonly chargeMutations?: ChargeMutations | undefined;
}

export interface Handler<A extends Api = Api> {
  readonly api: A;
  /** What a client needs, which the pipeline enforces if the broker has an authorizer. */
  readonly authorization: Authorization;
  /**
   * Whether the connection's next request may start before this one is answered. The handler must then take
   * effect before it first awaits. Responses leave in request order either way.
   */
  readonly isPipelined?: boolean;
  /** If the handler refuses the earliest versions of `api`, which are advertised all the same. */
  readonly firstServedVersion?: number;
  /** A thrown KafkaError is answered through `errorResponse`. */
  handle(request: RequestOf<A>, context: RequestContext): Reply<A> | Promise<Reply<A>>;
  /** The answer that fails the whole request. */
  errorResponse(request: RequestOf<A>, errorCode: number): Reply<A>;
}

export function defineHandler<A extends Api>(handler: Handler<A>): Handler<A> {
  const { api, authorization } = handler;
  for (const { on, isListing, askedByHandler } of authorization === OPEN_TO_ALL ? [] : authorization) {
    if (on === 'Cluster' || askedByHandler) continue;
    const layout = (isListing ? api.response : api.request).layout(api.maxVersion);
    assert(mentions(layout, NAME_KINDS[on]), `${api.name} names no ${on}, so its rule would guard nothing`);
  }
  return handler;
}
