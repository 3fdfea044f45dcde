import type { TransactionalProducer } from '@odradek/coordinator';
import { type Api, transactionVersionOf } from '@odradek/protocol';
import type { RequestContext } from '../handler.ts';

/**
 * Whether the request came on a connection that its producer has since replaced, and so may belong to an earlier
 * transaction. Version 2 needs no such guess. `target` is the partition or the group that a write is for.
 *
 * Close the connection on it. Nobody waits for the answer to a late request, and a client that does still use the
 * connection retries on a new one, where any error code would have it retry on the same.
 */
export function isLate(
  api: Api,
  producer: TransactionalProducer,
  context: RequestContext,
  target = '',
): boolean {
  const { broker, connection, apiVersion } = context;
  if (transactionVersionOf(api, apiVersion) === 2) return false;
  return !broker.transactionCoordinator.producerConnections.admit(
    producer,
    `${api.key} ${target}`,
    connection.serial,
  );
}
