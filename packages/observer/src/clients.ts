import { type ClientPlatform, type ConnectionOptions, ConnectionPool, KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';

export const PLATFORM: ClientPlatform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
export const REQUEST_TIMEOUT_MS = 5000;

export interface ClientSecurity extends Pick<ConnectionOptions, 'tls' | 'sasl'> {
  /** The brokers' http.token. */
  readonly httpToken?: string | undefined;
}

/** These soon give up on a silent broker. */
function impatient({ tls, sasl }: ClientSecurity): ConnectionOptions {
  return {
    tls,
    sasl,
    clientId: 'odradek-dashboard',
    connectTimeoutMs: 2000,
    requestTimeoutMs: REQUEST_TIMEOUT_MS,
  };
}

export function createClient(bootstrapServers: readonly string[], security: ClientSecurity): KafkaClient {
  return new KafkaClient(PLATFORM, {
    ...impatient(security),
    bootstrapServers,
    retryTimeoutMs: REQUEST_TIMEOUT_MS,
  });
}

/** For asking one very broker. A client asks any, and might pick one that is cut off. */
export function createPool(security: ClientSecurity): ConnectionPool {
  return new ConnectionPool(PLATFORM, impatient(security));
}
