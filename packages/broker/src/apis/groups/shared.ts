import { ErrorCode, errorName, KafkaError } from '@odradek/protocol';
import type { RequestContext } from '../handler.ts';

/** The host is written as Java prints an address, which is what Kafka's tools show. */
export function clientOf({ clientId, connection }: RequestContext): { clientId: string; clientHost: string } {
  return { clientId: clientId ?? '', clientHost: `/${connection.clientHost}` };
}

/** Membership needs a group id. Offsets may be kept under the empty one, as old clients did. */
export function requireGroupId(groupId: string): string {
  if (groupId === '') throw new KafkaError(ErrorCode.INVALID_GROUP_ID);
  return groupId;
}

export function requireProtocol(protocol: 'consumer' | 'streams', { broker }: RequestContext): void {
  if (!broker.config.get('group.coordinator.rebalance.protocols').includes(protocol))
    throw new KafkaError(
      ErrorCode.UNSUPPORTED_VERSION,
      `group.coordinator.rebalance.protocols lacks ${protocol}`,
    );
}

/** For requests about several groups, where one group's failure must not fail the others. */
export async function orFailure<T>(work: () => Promise<T>, failure: (error: KafkaError) => T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof KafkaError) return failure(error);
    throw error;
  }
}

/** With no message, a client gives its own for the code. */
export function explained({ code, message }: KafkaError): { errorCode: number; errorMessage: string | null } {
  return { errorCode: code, errorMessage: message === errorName(code) ? null : message };
}
