import { type BrokerInfo, type ClusterImage, NO_VERSION } from '@odradek/metadata';
import { RpcClient, RpcError, type RpcPeer } from '@odradek/rpc';
import type { LocalBroker } from '../local-broker.ts';
import { Ping } from '../peers/peer-messages.ts';
import { LeasesChanged } from '../thread/thread-messages.ts';
import { leaseDurationMs, RecallLease, ReleaseLeases, RequestLease } from './lease-messages.ts';

const DIAL_TIMEOUT_MS = 2000;
const MAX_REDIAL_BACKOFF_MS = 100;
/** The share of a lease that its holder uses, since two machines' clocks do not run quite alike. */
const USABLE_SHARE = 0.99;

export interface LeaseHolderOptions {
  readonly local: LocalBroker;
  readonly main: RpcPeer;
  readonly image: ClusterImage;
  readonly brokerEpoch: number;
  /** A grantor knows that this registration has ended. */
  readonly onUnlisted: () => void;
}

interface Grantor {
  readonly client: RpcClient;
  /** Leases on versions below this have been given back, even those whose grant is still on its way. */
  recalledBelow: number;
}

/** Asks the other brokers for leases, from when the session is in doubt until `release`. */
export class LeaseHolder {
  readonly #options: LeaseHolderOptions;
  /** By incarnation id: a broker that has restarted may have forgotten newer metadata. */
  readonly #grantors = new Map<string, Grantor>();
  #version = NO_VERSION;
  /** By the grantor's broker id. */
  #endsAtMs: Record<number, number> = {};
  #isReleased = false;

  constructor(options: LeaseHolderOptions) {
    this.#options = options;
  }

  /** Call it several times in the life of a lease. */
  renew(): void {
    const { local, image, brokerEpoch } = this.#options;
    const { brokerId } = local.settings;
    if (image.version !== this.#version) [this.#version, this.#endsAtMs] = [image.version, {}];
    // Each round also has the main thread look for leases that have run out.
    this.#publish();
    const isListed = image.broker(brokerId)?.epoch === brokerEpoch;
    const peers = isListed ? image.brokers.filter(({ id }) => id !== brokerId) : [];
    for (const [incarnationId, { client }] of this.#grantors) {
      if (peers.some((peer) => peer.incarnationId === incarnationId)) continue;
      client.close();
      this.#grantors.delete(incarnationId);
    }
    for (const peer of peers)
      void this.#ask(peer.id, this.#grantors.get(peer.incarnationId) ?? this.#dial(peer));
  }

  /** Frees the grantors, so that none of them makes a failover wait. */
  async release(): Promise<void> {
    this.#isReleased = true;
    this.#endsAtMs = {};
    await this.#publishAndWait();
    for (const { client } of this.#grantors.values()) {
      client.connection?.notify(ReleaseLeases, null);
      client.close();
    }
  }

  #dial({ id: brokerId, incarnationId, controlEndpoint: address }: BrokerInfo): Grantor {
    const { platform, credentials } = this.#options.local;
    const client = new RpcClient(platform, {
      brokerId,
      incarnationId,
      address,
      credentials,
      timeoutMs: DIAL_TIMEOUT_MS,
      maxBackoffMs: MAX_REDIAL_BACKOFF_MS,
      onConnect: (connection) => {
        connection.handle(RecallLease, (version) => {
          grantor.recalledBelow = Math.max(grantor.recalledBelow, version);
          if (this.#version < version) this.#endsAtMs[brokerId] = 0;
          return this.#publishAndWait();
        });
        void this.#ask(brokerId, grantor);
      },
    });
    const grantor: Grantor = { client, recalledBelow: NO_VERSION };
    this.#grantors.set(incarnationId, grantor);
    return grantor;
  }

  async #ask(grantorId: number, grantor: Grantor): Promise<void> {
    const { local, brokerEpoch, onUnlisted } = this.#options;
    const { connection } = grantor.client;
    if (!connection || this.#isReleased) return;
    const version = this.#version;
    const sentAtMs = local.platform.clock.monotonicMs();
    const request = { brokerId: local.settings.brokerId, brokerEpoch, version };
    try {
      const response = await connection.request(RequestLease, request, leaseDurationMs(local.settings));
      if (response.outcome === 'unlisted') onUnlisted();
      if (response.outcome !== 'granted' || !this.#mayUse(grantor, version)) return;
      this.#endsAtMs[grantorId] = sentAtMs + response.durationMs * USABLE_SHARE;
      this.#publish();
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      // After a cut, a new connection is through long before TCP has resent on the old one.
      connection.close();
    }
  }

  #mayUse(grantor: Grantor, version: number): boolean {
    return !this.#isReleased && version === this.#version && version >= grantor.recalledBelow;
  }

  #publish(): void {
    this.#options.main.notify(LeasesChanged, { version: this.#version, endsAtMs: this.#endsAtMs });
  }

  /** Resolves once the main thread goes by them: it takes its messages in order. */
  #publishAndWait(): Promise<null> {
    this.#publish();
    return this.#options.main.request(Ping, null, Infinity);
  }
}
