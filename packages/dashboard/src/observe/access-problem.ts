import {
  clientAddress,
  type ClientSecurity,
  createClient,
  readState,
  STATE_IS_LOCKED,
} from '@odradek/observer';
import { messageOf } from '@odradek/platform';
import { MetadataApi } from '@odradek/protocol';
import type { RegisteredBroker } from '@odradek/zookeeper';

/** Why the brokers do not let the dashboard in, if that is so. The page would only look empty. */
export async function findAccessProblem(
  brokers: readonly RegisteredBroker[],
  security: ClientSecurity,
): Promise<string | undefined> {
  const [first] = brokers;
  const [loginProblem, state] = await Promise.all([
    findLoginProblem(brokers, security),
    first && readState(first, undefined, security),
  ]);
  return loginProblem ?? (state === 'locked' ? STATE_IS_LOCKED : undefined);
}

async function findLoginProblem(
  brokers: readonly RegisteredBroker[],
  security: ClientSecurity,
): Promise<string | undefined> {
  const protocols = new Set(brokers.flatMap(({ listeners }) => listeners.map((it) => it.securityProtocol)));
  if ([...protocols].every((protocol) => protocol === 'PLAINTEXT') && !security.tls && !security.sasl)
    return undefined;
  const addresses = brokers.flatMap((broker) => clientAddress(broker, security) ?? []);
  if (addresses.length === 0) return undefined;
  const client = createClient(addresses, security);
  try {
    await client.sendToAny(MetadataApi, { topics: [] });
    return undefined;
  } catch (error) {
    return `The brokers take ${[...protocols].join(' or ')}, and the page will lack their topics: ${messageOf(error)}`;
  } finally {
    client.close();
  }
}
