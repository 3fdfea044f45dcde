import type { RequestDispatcher } from '../server/request-dispatcher.ts';
import type { SaslExchange } from '../apis/handler.ts';

export type Dispatcher = Pick<RequestDispatcher, 'isPipelined' | 'dispatch'>;

/** Stands between a connection on a secured listener and the dispatcher, and knows who the client is. */
export interface ClientSession extends Dispatcher {
  readonly principal: string;
  /** Once true, it stays so. */
  readonly isAuthenticated: boolean;
  readonly sasl: SaslExchange | undefined;
}
