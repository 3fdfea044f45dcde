import { Agent } from 'node:http';
import type { ClusterMetadata, ConnectionPool } from '@odradek/client';
import {
  clientAddress,
  type ClientSecurity,
  conditionOfPartition,
  createPool,
  nowMs,
  type PartitionCondition,
  STATE_IS_LOCKED,
} from '@odradek/observer';
import { parseAddress, UserError } from '@odradek/platform';
import { MetadataApi } from '@odradek/protocol';
import type { BrokerView, ClusterView, LinkView, PartitionView } from '../messages.ts';
import { BrokerPoller } from './broker-poller.ts';
import { damageView } from './damage-views.ts';
import { NONE_LEADERLESS, readLeaderless } from './leaderless.ts';
import { countElecting, partitionViews, type Replica } from './partition-views.ts';
import type { ZooKeeperWatcher } from './zookeeper-watcher.ts';

const MAX_BROKERS = 1000;
/** The shortest time between two requests for all metadata: 1 s at 10,000 partitions. */
const METADATA_INTERVAL_MS_PER_PARTITION = 0.1;
/** One or two fail whenever a broker dies. */
const STALE_AFTER_FAILURES = 3;

type Observed = Omit<ClusterView, 'brokers' | 'canAddBroker' | 'faults' | 'load'> & {
  readonly brokers: readonly Omit<BrokerView, 'fault' | 'actions'>[];
};

/** Gathers what the page shows. It does nothing unless it is polled. */
export class ClusterObserver {
  /** By `topic-partition`, in order. The map is replaced, never changed. */
  partitions: ReadonlyMap<string, PartitionView> = new Map();
  readonly security: ClientSecurity;
  readonly #pool: ConnectionPool;
  readonly #zookeeper: ZooKeeperWatcher;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #pollers = new Map<number, BrokerPoller>();
  /** Undefined until a broker has described them. */
  #topics: ClusterMetadata['topics'] | undefined;
  /** Of `#topics`. */
  #describedVersion = -1;
  /** The same, or -1 once they must be read again whatever their version. */
  #topicsVersion = -1;
  #nextTopicsAtMs = 0;
  /** The brokers that have failed to describe the topics since one last did, the latest last. */
  #failedIds: number[] = [];
  #viewInputs: unknown[] = [];
  #leaderless = NONE_LEADERLESS;
  /** What `#leaderless` was read for. */
  #leaderlessInputs: string | undefined;
  #isReadingLeaderless = false;

  constructor(zookeeper: ZooKeeperWatcher, security: ClientSecurity = {}) {
    this.security = security;
    this.#pool = createPool(security);
    this.#zookeeper = zookeeper;
  }

  get brokers(): BrokerPoller[] {
    return [...this.#pollers.values()].sort((left, right) => left.registration.id - right.registration.id);
  }

  /** For the lists that would otherwise look empty. */
  requireDetail(): void {
    if (this.brokers.some(({ isLocked }) => isLocked)) throw new UserError(`${STATE_IS_LOCKED}.`);
  }

  /** By `topic-partition`, as its leader last reported it. */
  leaderReplica(name: string): Replica | undefined {
    const leader = this.partitions.get(name)?.leader ?? null;
    return leader === null ? undefined : this.#pollers.get(leader)?.detail?.replicas.get(name);
  }

  /** So that a broker that dies while no page is open is shown as gone, and not forgotten. */
  noteRegistrations(): void {
    for (const registration of this.#zookeeper.membership.registrations) {
      const poller = this.#pollers.get(registration.id);
      if (poller) poller.registration = registration;
      else if (this.#pollers.size < MAX_BROKERS)
        this.#pollers.set(registration.id, new BrokerPoller(registration, this.#agent, this.security));
    }
  }

  /** Calls may overlap: a silent broker holds up nothing but its own answers. */
  async poll(): Promise<void> {
    void this.#zookeeper.refresh();
    this.noteRegistrations();
    await Promise.all(
      this.brokers.map(async (broker) => {
        await broker.poll();
        await this.#readTopics(broker);
      }),
    );
  }

  /** Also brings `partitions` up to date. `goneIds` are registered, though their processes were seen to end. */
  view(goneIds: readonly number[] = []): Observed {
    const { membership, connectString, isConnected } = this.#zookeeper;
    const registeredIds = new Set(membership.registrations.map(({ id }) => id));
    const liveIds = new Set(
      [...registeredIds].filter((id) => !goneIds.includes(id) || this.#pollers.get(id)?.isAnswering),
    );
    // They may be from hours ago, when a page was last open, and no broker may be left to correct them.
    if (this.#topicsVersion === -1 && membership.metadataVersion !== this.#describedVersion)
      this.#topics = undefined;
    const inputs = [this.#topics, [...liveIds].join(), ...this.brokers.map(({ detail }) => detail)];
    if (inputs.some((input, index) => input !== this.#viewInputs[index]))
      this.partitions = partitionViews(
        this.#topics ?? [],
        liveIds,
        (id) => this.#pollers.get(id)?.detail?.replicas,
      );
    this.#viewInputs = inputs;

    const partitions = [...this.partitions.values()];
    const countOf = (condition: PartitionCondition): number | null =>
      this.#ifKnown(partitions.filter((view) => conditionOfPartition(view) === condition).length);
    const electingCount = countElecting(this.#topics ?? [], liveIds);
    const offline = partitions.filter((view) => conditionOfPartition(view) === 'offline');
    if (liveIds.size === 0 || offline.length > electingCount) void this.#readLeaderless(offline, liveIds);
    else [this.#leaderless, this.#leaderlessInputs] = [NONE_LEADERLESS, undefined];
    const claimantId = membership.claim?.brokerId;
    return {
      nowMs: nowMs(),
      zookeeper: { connectString, isConnected },
      controllerId: claimantId !== undefined && liveIds.has(claimantId) ? claimantId : null,
      controllerEpoch: membership.controllerEpoch,
      metadataVersion: membership.metadataVersion,
      brokers: this.#brokerViews(partitions, registeredIds, liveIds),
      links: this.#links(liveIds),
      partitionCount: this.#ifKnown(partitions.length),
      underReplicatedCount: countOf('under-replicated'),
      offlineCount: countOf('offline'),
      electingCount: this.#ifKnown(electingCount),
      underMinIsrCount: this.#countUnderMinIsr(),
      arePartitionsStale: this.#topics !== undefined && this.#failedIds.length === STALE_AFTER_FAILURES,
      defaultMinIsr: membership.registrations[0]?.defaultMinInsyncReplicas ?? null,
      leaderless: this.#leaderless,
      damage: damageView(this.brokers.flatMap(({ detail }) => detail?.damage ?? [])),
    };
  }

  /** Lets go of connections and of what would be stale by the next page. */
  rest(): void {
    this.#agent.destroy();
    this.#pool.disconnect();
    for (const [id, { registration }] of this.#pollers)
      this.#pollers.set(id, new BrokerPoller(registration, this.#agent, this.security));
    this.#topicsVersion = -1;
    this.#failedIds = [];
  }

  close(): void {
    this.#agent.destroy();
    this.#pool.close();
  }

  #ifKnown(count: number): number | null {
    return this.#topics ? count : null;
  }

  #countUnderMinIsr(): number | null {
    if (this.brokers.some(({ isLocked }) => isLocked)) return null;
    const leaders = [...this.partitions.keys()].flatMap((name) => this.leaderReplica(name) ?? []);
    return this.#ifKnown(leaders.filter(({ isr, minIsr = 0 }) => isr.length < minIsr).length);
  }

  /** Only when something has changed. */
  async #readLeaderless(offline: readonly PartitionView[], liveIds: ReadonlySet<number>): Promise<void> {
    const inputs = [this.#zookeeper.membership.metadataVersion, this.#topicsVersion, ...liveIds].join();
    if (this.#isReadingLeaderless || inputs === this.#leaderlessInputs) return;
    this.#isReadingLeaderless = true;
    // Without a broker, the topics that were last described may be long out of date.
    const candidates = liveIds.size > 0 ? offline : undefined;
    const view = await this.#zookeeper.read((client, root) =>
      readLeaderless(client, root, candidates, liveIds),
    );
    if (view) [this.#leaderless, this.#leaderlessInputs] = [view, inputs];
    this.#isReadingLeaderless = false;
  }

  /** Only when this broker's cache is newer than what was read before. */
  async #readTopics({ status, cache, registration }: BrokerPoller): Promise<void> {
    const address = parseAddress(clientAddress(registration, this.security) ?? '');
    const version = cache?.version ?? -1;
    // The version goes back only if the cluster was wiped and begun again.
    if (
      (this.#zookeeper.membership.metadataVersion ?? 0) < this.#topicsVersion &&
      version < this.#topicsVersion
    )
      this.#topicsVersion = -1;
    if (status !== 'running' || !address || version <= this.#topicsVersion) return;
    const hasOther = this.brokers.some(
      (it) =>
        it.status === 'running' &&
        it.registration.id !== registration.id &&
        (it.cache?.version ?? -1) >= version,
    );
    if (nowMs() < this.#nextTopicsAtMs || (hasOther && this.#failedIds.at(-1) === registration.id)) return;
    this.#nextTopicsAtMs = Infinity;
    try {
      const { topics } = await (await this.#pool.connect(address)).send(MetadataApi, { topics: null });
      this.#topics = [...topics].sort((left, right) => (left.name ?? '').localeCompare(right.name ?? ''));
      this.#topicsVersion = this.#describedVersion = version;
      this.#failedIds = [];
      this.#nextTopicsAtMs = nowMs() + this.partitions.size * METADATA_INTERVAL_MS_PER_PARTITION;
    } catch {
      // Another broker is asked next, if there is one.
      this.#failedIds = [...this.#failedIds, registration.id].slice(-STALE_AFTER_FAILURES);
      this.#nextTopicsAtMs = 0;
    }
  }

  #brokerViews(
    partitions: readonly PartitionView[],
    registeredIds: ReadonlySet<number>,
    liveIds: ReadonlySet<number>,
  ): Observed['brokers'] {
    const counts = new Map<number, { leaderCount: number; replicaCount: number }>();
    for (const { replicas } of partitions) {
      for (const { brokerId, status } of replicas) {
        const count = counts.get(brokerId) ?? { leaderCount: 0, replicaCount: 0 };
        count.replicaCount++;
        if (status === 'leader') count.leaderCount++;
        counts.set(brokerId, count);
      }
    }
    const ids = [...new Set([...this.#pollers.keys(), ...counts.keys()])].sort((left, right) => left - right);
    return ids.map((id) => {
      const poller = this.#pollers.get(id);
      const cache = poller?.cache;
      const isRegistered = registeredIds.has(id);
      return {
        id,
        address: (poller && clientAddress(poller.registration, this.security)) ?? null,
        rack: poller?.registration.rack ?? null,
        isRegistered,
        isGone: isRegistered && !liveIds.has(id),
        status: poller?.status ?? (isRegistered ? 'silent' : 'down'),
        cache: cache
          ? {
              version: cache.version,
              controllerId: cache.controllerId,
              controllerEpoch: cache.controllerEpoch,
            }
          : null,
        leaderCount: this.#ifKnown(0),
        replicaCount: this.#ifKnown(0),
        ...counts.get(id),
        fetchers: poller?.detail?.fetchers ?? [],
      };
    });
  }

  #links(liveIds: ReadonlySet<number>): LinkView[] {
    return this.brokers
      .flatMap(({ detail }) => detail?.links ?? [])
      .filter(({ leaderId, followerId }) => liveIds.has(leaderId) && liveIds.has(followerId))
      .map((link) => {
        const threads = this.#pollers.get(link.followerId)?.detail?.fetchers[0]?.threads ?? [];
        const fetchesPerSecond = threads
          .filter(({ sourceBrokerId }) => sourceBrokerId === link.leaderId)
          .reduce((sum, thread) => sum + thread.fetchesPerSecond, 0);
        return { ...link, fetchesPerSecond };
      });
  }
}
