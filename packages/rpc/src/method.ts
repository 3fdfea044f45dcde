/**
 * A message that peers exchange. Bodies are plain JSON data, but for one field: a body's `payload`, a list of
 * byte arrays, travels raw. Over a socket it arrives joined into one array; between threads it is transferred.
 */
export interface Method<Request, Response> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly signature?: (request: Request) => Response;
}

export function defineMethod<Request, Response = undefined>(name: string): Method<Request, Response> {
  return { name };
}

export type RpcFailure =
  /** No answer in time. The request may have been carried out. */
  | 'timeout'
  /** The link is down. A request already sent may have been carried out. */
  | 'closed'
  /** Too many requests await answers. This one was not sent. */
  | 'overloaded'
  /** The peer's handler threw. */
  | 'remote'
  /** The handshake failed: another secret, cluster or protocol version. */
  | 'refused'
  /** Another broker than the expected one answers at that address. */
  | 'wrong-peer';

export class RpcError extends Error {
  override readonly name = 'RpcError';
  readonly failure: RpcFailure;

  constructor(failure: RpcFailure, message: string) {
    super(message);
    this.failure = failure;
  }
}
