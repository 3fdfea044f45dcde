import { type ClusterImage, type MetadataUpdate, NO_VERSION } from '@odradek/metadata';
import { type Clock, type Logger, sleep, type ThreadPlatform } from '@odradek/platform';
import { RpcError, type RpcPeer } from '@odradek/rpc';
import type { ControlSettings } from '../settings.ts';
import {
  leaseDurationMs,
  type LeaseRequest,
  type LeaseResponse,
  RecallLease,
  ReleaseLeases,
  RequestLease,
} from './lease-messages.ts';

/** Newer than any metadata. */
const END_OF_VERSIONS = Number.MAX_SAFE_INTEGER;

interface Grant {
  readonly holder: RpcPeer;
  readonly version: number;
  endsAtMs: number;
}

/** Grants leases to brokers that have lost ZooKeeper, and keeps the promise by holding pushes back. */
export class LeaseGrantor {
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #settings: ControlSettings;
  readonly #image: ClusterImage;
  readonly #grants = new Set<Grant>();
  /** By then, whatever an earlier process of this broker granted is over. */
  readonly #inheritanceEndsAtMs: number;
  #mayHaveInherited = false;
  /** The highest that this broker has been offered, applied or not. */
  #knownVersion = NO_VERSION;

  constructor({ clock, logger }: ThreadPlatform, settings: ControlSettings, image: ClusterImage) {
    this.#clock = clock;
    this.#logger = logger;
    this.#settings = settings;
    this.#image = image;
    this.#inheritanceEndsAtMs = clock.monotonicMs() + leaseDurationMs(settings);
  }

  serve(peer: RpcPeer): void {
    peer.handle(RequestLease, (request) => this.#grant(peer, request));
    peer.handle(ReleaseLeases, () => {
      for (const grant of this.#grants) if (grant.holder === peer) this.#grants.delete(grant);
    });
  }

  /** A process that crashed took the record of its grants with it. */
  onUncleanStart(): void {
    this.#mayHaveInherited = true;
  }

  /** Undefined if the update breaks no promise. Otherwise, ask again once this resolves. */
  obstacleTo(update: MetadataUpdate): Promise<unknown> | undefined {
    const inheritedMs = this.#inheritedMs();
    const leadsAny = (): boolean =>
      update.topics.some(({ partitions }) =>
        partitions.some(({ leader }) => leader === this.#settings.brokerId),
      );
    const recalls = this.#endGrantsBefore(update.version);
    if (recalls || inheritedMs <= 0 || !leadsAny()) return recalls;
    this.#logger.debug(`Metadata version ${update.version} waits out any lease from before the crash`);
    return sleep(this.#clock, Math.ceil(inheritedMs));
  }

  /** Grants no more, and resolves once no promise is left for the next process to keep. */
  async retire(): Promise<void> {
    await this.#endGrantsBefore(END_OF_VERSIONS);
    if (this.#inheritedMs() > 0) await sleep(this.#clock, this.#inheritedMs());
  }

  #grant(holder: RpcPeer, { brokerId, brokerEpoch, version }: LeaseRequest): LeaseResponse {
    const image = this.#image;
    if (version < image.version && image.broker(brokerId)?.epoch !== brokerEpoch) {
      return { outcome: 'unlisted' };
    }
    if (version < this.#knownVersion) return { outcome: 'outdated' };
    const durationMs = leaseDurationMs(this.#settings);
    const endsAtMs = this.#clock.monotonicMs() + durationMs;
    const grant = this.#openGrants().find((each) => each.holder === holder && each.version === version);
    if (grant) grant.endsAtMs = endsAtMs;
    else this.#grants.add({ holder, version, endsAtMs });
    return { outcome: 'granted', durationMs };
  }

  #endGrantsBefore(version: number): Promise<unknown> | undefined {
    this.#knownVersion = Math.max(this.#knownVersion, version);
    const older = this.#openGrants().filter((grant) => grant.version < version);
    return older.length > 0 ? Promise.all(older.map((grant) => this.#end(grant, version))) : undefined;
  }

  /** A holder within reach gives its lease back at once. */
  async #end(grant: Grant, version: number): Promise<void> {
    const remainingMs = (): number => Math.ceil(grant.endsAtMs - this.#clock.monotonicMs());
    try {
      await grant.holder.request(RecallLease, version, remainingMs());
      this.#logger.debug(`A lease on metadata version ${grant.version} was given back`);
      this.#grants.delete(grant);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      if (!this.#grants.has(grant)) return;
      this.#logger.debug(`A lease on metadata version ${grant.version} is waited out`);
      await sleep(this.#clock, remainingMs());
    }
  }

  #openGrants(): Grant[] {
    const nowMs = this.#clock.monotonicMs();
    for (const grant of this.#grants) if (grant.endsAtMs <= nowMs) this.#grants.delete(grant);
    return [...this.#grants];
  }

  #inheritedMs(): number {
    return this.#mayHaveInherited ? this.#inheritanceEndsAtMs - this.#clock.monotonicMs() : 0;
  }
}
