import type { BrokerInfo, MetadataCache } from '@odradek/metadata';
import type { ThreadPlatform } from '@odradek/platform';
import { type Method, type PeerCredentials, RpcClient, RpcError } from '@odradek/rpc';

const DIAL_TIMEOUT_MS = 2000;

export interface PeerLinksOptions {
  readonly platform: ThreadPlatform;
  readonly credentials: PeerCredentials;
  readonly metadataCache: MetadataCache;
}

interface Link {
  readonly incarnationId: string;
  readonly client: RpcClient;
}

/** A connection to the replication listener of each live broker, made on first use. */
export class PeerLinks {
  readonly #options: PeerLinksOptions;
  readonly #links = new Map<number, Link>();
  #isClosed = false;

  constructor(options: PeerLinksOptions) {
    this.#options = options;
  }

  /** Undefined if no answer came. The request may have been carried out all the same. */
  async request<Request, Response>(
    brokerId: number,
    method: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<Response | undefined> {
    const broker = this.#options.metadataCache.broker(brokerId);
    if (!broker || this.#isClosed) return undefined;
    const { client } = this.#links.get(brokerId) ?? this.#open(broker);
    const { connection } = client;
    try {
      return await client.request(method, body, timeoutMs);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      // The peer answers sooner than this, so the connection may have died in silence. The client dials anew.
      if (error.failure === 'timeout') connection?.close();
      return undefined;
    }
  }

  /** Also ends the requests that wait for those brokers. */
  closeDeparted(): void {
    for (const [brokerId, { incarnationId, client }] of this.#links) {
      if (this.#options.metadataCache.broker(brokerId)?.incarnationId === incarnationId) continue;
      this.#links.delete(brokerId);
      client.close();
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const { client } of this.#links.values()) client.close();
  }

  #open({ id: brokerId, incarnationId, replicationEndpoint: address }: BrokerInfo): Link {
    const { platform, credentials } = this.#options;
    const client = new RpcClient(platform, {
      address,
      credentials,
      brokerId,
      incarnationId,
      timeoutMs: DIAL_TIMEOUT_MS,
    });
    const link = { incarnationId, client };
    this.#links.set(brokerId, link);
    return link;
  }
}
