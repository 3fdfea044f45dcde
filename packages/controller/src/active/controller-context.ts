import {
  type BrokerInfo,
  type ClusterImage,
  effectiveMinIsr,
  isConfigUnreadable,
  isStateUnreadable,
  type MetadataSnapshot,
  NO_LEADER,
  partitionKey,
  type PartitionState,
  type TopicImage,
} from '@odradek/metadata';
import { type Logger, randomUuid } from '@odradek/platform';
import type { ControllerClaim, ZooKeeperClient } from '@odradek/zookeeper';
import {
  NEW_PARTITION,
  ORIGIN_NOW,
  type PartitionFacts,
  type ReplicaStatus,
  withNextEpochs,
} from '../decisions/partition.ts';
import { reconcilePartition } from '../decisions/reconcile.ts';
import type { LocalBroker } from '../local-broker.ts';
import { evictCrashedPeer, stillController } from '../membership/eviction.ts';
import { ControllerMovedError, writeFenced } from '../store/fenced-write.ts';
import { MetadataStore } from '../store/metadata-store.ts';
import { parentData } from '../store/topic-znodes.ts';
import { hasUnreadableState, listUntracked } from '../store/untracked-partitions.ts';
import { BrokerChannel } from './broker-channel.ts';
import { allowsUncleanElection } from './unclean-elections.ts';

export interface ElectedBroker {
  readonly local: LocalBroker;
  readonly zookeeper: ZooKeeperClient;
  readonly claim: ControllerClaim;
}

/** What event handlers work on: the image, the channels to the live brokers, and the way to store a decision. */
export class ControllerContext {
  readonly local: LocalBroker;
  readonly zookeeper: ZooKeeperClient;
  readonly claim: ControllerClaim;
  readonly logger: Logger;
  readonly store: MetadataStore;
  /** A broker is live for as long as it has a channel. */
  readonly channels = new Map<number, BrokerChannel>();
  /** Brokers whose return from an unclean stop is being handled. */
  readonly uncleanBrokerIds = new Set<number>();
  /** Since the last batch, for its one line in the log. */
  readonly tally = { elected: 0, unclean: 0, offline: 0 };
  readonly #onNews: () => void;
  #isClosed = false;

  constructor({ local, zookeeper, claim }: ElectedBroker, snapshot: MetadataSnapshot, onNews: () => void) {
    this.local = local;
    this.zookeeper = zookeeper;
    this.logger = local.platform.logger;
    this.claim = claim;
    this.#onNews = onNews;
    // Only a load makes a state unreadable.
    const damagedNames = snapshot.topics.filter(hasUnreadableState).map(({ name }) => name);
    this.store = new MetadataStore(snapshot, {
      store: (version, writes) => {
        if (this.#isClosed) throw new ControllerMovedError('This broker has resigned');
        const writeId = randomUuid(local.platform.random);
        const { stored } = this.store;
        const untracked = listUntracked(damagedNames.flatMap((name) => stored.topic(name) ?? []));
        const dataOf = (path: string): string => parentData(stored, path);
        return writeFenced(zookeeper, claim, version, writeId, writes, dataOf, untracked);
      },
      onStored: (delta) => this.channels.forEach((channel) => channel.send(delta)),
    });
  }

  get image(): ClusterImage {
    return this.store.decided;
  }

  factsOf(topic: TopicImage, state: PartitionState): PartitionFacts {
    return {
      status: (brokerId) => this.#statusOf(brokerId, topic, state),
      damagedOffsets: (brokerId) => {
        const damaged = this.channels.get(brokerId)?.acknowledgement?.damagedOffsets;
        return damaged?.size ? (damaged.get(keyOf(topic, state)) ?? 0) : 0;
      },
      syncsSoleReplica: this.local.settings.syncsSoleReplica,
      minIsr: (next) => effectiveMinIsr(this.image, topic, next),
      allowsUncleanElection: () => allowsUncleanElection(this.image, topic, this.local.settings),
      logEnd: (brokerId) => {
        const answer = this.channels.get(brokerId)?.logEnds.get(keyOf(topic, state));
        return answer?.leaderEpoch === state.leaderEpoch ? answer.position : undefined;
      },
    };
  }

  /** Records a decision, unless it changes nothing. Returns the state with its epochs. */
  update(topic: TopicImage, before: PartitionState, decided: PartitionState): PartitionState {
    if (isStateUnreadable(before)) return before;
    const next = withNextEpochs(before, decided, this.claim.controllerEpoch);
    if (next === before) return before;
    if (before.partitionEpoch !== NEW_PARTITION) {
      if (next.leader !== before.leader) this.tally[next.leader === NO_LEADER ? 'offline' : 'elected']++;
      if (next.originVersion === ORIGIN_NOW) this.tally.unclean++;
    }
    return this.store.setPartition(topic, next);
  }

  /** Records whatever follows from the facts, and from a decision if one is given. */
  reconcile(topic: TopicImage, before: PartitionState, decided = before): PartitionState {
    return this.update(topic, before, reconcilePartition(decided, this.factsOf(topic, decided)));
  }

  openChannel(broker: BrokerInfo, isCurrent: boolean): void {
    if (this.#isClosed) return;
    const { local, zookeeper } = this;
    const options = {
      local,
      controllerEpoch: this.claim.controllerEpoch,
      stored: this.store.stored,
      onNews: this.#onNews,
      onSuspicion: () => this.channels.forEach((channel) => channel.tellOfSuspect(broker)),
      onCrash: () => evictCrashedPeer(zookeeper, local, broker, stillController(this.claim)),
    };
    this.channels.set(broker.id, new BrokerChannel(options, broker, isCurrent));
  }

  closeChannel(brokerId: number): void {
    this.channels.get(brokerId)?.close();
    this.channels.delete(brokerId);
  }

  /** Resolves once every broker within reach has applied `version`, by default all that is stored by now. */
  async untilApplied(version = this.store.stored.version): Promise<void> {
    await Promise.all(Array.from(this.channels.values(), (channel) => channel.untilApplied(version)));
  }

  /** From now on nothing is stored or pushed. */
  close(): void {
    this.#isClosed = true;
    for (const channel of this.channels.values()) channel.close();
  }

  #statusOf(brokerId: number, topic: TopicImage, state: PartitionState): ReplicaStatus {
    const channel = this.channels.get(brokerId);
    if (!channel) return this.uncleanBrokerIds.has(brokerId) ? 'unclean' : 'dead';
    // Nobody leads under settings that are unknown.
    if (isConfigUnreadable(topic.config)) return 'dead';
    const report = channel.acknowledgement;
    if (!report && state.offlineReplicas.includes(brokerId)) return 'offline';
    if (report && report.offline.size + report.missing.size > 0) {
      const key = keyOf(topic, state);
      if (report.offline.has(key)) return 'offline';
      // A report from before an unclean election is about a history that has been given up.
      if (report.missing.has(key) && state.originVersion <= report.version) return 'missing';
    }
    if (this.image.broker(brokerId)?.isShuttingDown) return 'shutting-down';
    return report ? 'online' : 'unconfirmed';
  }
}

function keyOf(topic: TopicImage, { partition }: PartitionState): string {
  return partitionKey({ topicId: topic.id, partition });
}
