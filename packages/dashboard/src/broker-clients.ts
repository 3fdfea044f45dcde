import { type ClientPlatform, type ConnectionOptions, KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import type { Api, RequestInput, ResponseOf } from '@odradek/protocol';

export const PLATFORM: ClientPlatform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
const MAX_CLIENTS = 256;
export const REQUEST_TIMEOUT_MS = 5000;

export interface ClientSecurity extends Pick<ConnectionOptions, 'tls' | 'sasl'> {
  /** The brokers' http.token. */
  readonly httpToken?: string | undefined;
}

/** A client that soon gives up on a silent broker. */
export function createClient(
  bootstrapServers: readonly string[],
  { tls, sasl }: ClientSecurity,
): KafkaClient {
  return new KafkaClient(PLATFORM, {
    tls,
    sasl,
    bootstrapServers,
    clientId: 'odradek-dashboard',
    connectTimeoutMs: 2000,
    requestTimeoutMs: REQUEST_TIMEOUT_MS,
    retryTimeoutMs: REQUEST_TIMEOUT_MS,
  });
}

/** Asks the very broker that the caller names. An ordinary client asks any, and might pick one that is cut off. */
export class BrokerClients {
  readonly security: ClientSecurity;
  readonly #clients = new Map<string, KafkaClient>();
  #isClosed = false;

  constructor(security: ClientSecurity) {
    this.security = security;
  }

  async send<A extends Api>(address: string, api: A, body: RequestInput<A>): Promise<ResponseOf<A>> {
    if (this.#isClosed) throw new Error('The client is closed');
    if (this.#clients.size > MAX_CLIENTS) this.disconnect();
    const client = this.#clients.get(address) ?? createClient([address], this.security);
    this.#clients.set(address, client);
    return client.sendToAny(api, body);
  }

  disconnect(): void {
    for (const client of this.#clients.values()) client.close();
    this.#clients.clear();
  }

  close(): void {
    this.#isClosed = true;
    this.disconnect();
  }
}
