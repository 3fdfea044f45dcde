import type { TopicPartition } from '@odradek/metadata';
import type { RpcConnection } from '@odradek/rpc';
import type { ReplicationContext } from '../context.ts';
import type { HostedReplicas } from '../hosted-replicas.ts';
import { DescribeHighWatermarks, JoinFetchSession, OpenFetchSession, ReadReplica } from '../peer-messages.ts';
import { askPeer } from '../peer-requests.ts';
import { Throttle } from '../throttle.ts';
import { FollowerSession } from './follower-session.ts';
import { readForRepair } from './replica-reads.ts';

const QUERY_TIMEOUT_MS = 1000;

/** Serves the connections that other brokers make to the replication listener. */
export class LeaderService {
  readonly #context: ReplicationContext;
  readonly #replicas: HostedReplicas;
  readonly #throttle: Throttle;
  readonly #sessions = new Map<number, FollowerSession>();
  #nextSessionId = 0;

  constructor(context: ReplicationContext, replicas: HostedReplicas) {
    this.#context = context;
    this.#replicas = replicas;
    this.#throttle = new Throttle(
      context.platform.clock,
      () => context.settings.leaderThrottleBytesPerSecond,
    );
  }

  serve(connection: RpcConnection): void {
    connection.handle(OpenFetchSession, () => this.#openSession(connection));
    connection.handle(JoinFetchSession, (sessionId) => {
      if (!this.#sessions.get(sessionId)?.join(connection)) connection.close();
      return undefined;
    });
    connection.handle(DescribeHighWatermarks, (partitions) => this.#localHighWatermarks(partitions));
    connection.handle(ReadReplica, (request) =>
      readForRepair(this.#replicas.get(request)?.log, request, this.#context.settings.replicaLagTimeMaxMs),
    );
  }

  onMetadataApplied(): void {
    const { metadataCache } = this.#context;
    for (const session of this.#sessions.values()) {
      // A host that died silently never closes its connections.
      const isSuperseded = (metadataCache.broker(session.brokerId)?.epoch ?? -1) > session.brokerEpoch;
      if (isSuperseded && session.brokerEpoch >= 0) session.close();
      else session.attachEarlySlots();
    }
  }

  /** Asks each partition's leader, wherever it is. Undefined where none answers. */
  async highWatermarks(partitions: readonly TopicPartition[]): Promise<(number | undefined)[]> {
    const byLeader = new Map<number, TopicPartition[]>();
    for (const each of partitions) {
      const leader = this.#context.metadataCache.topic(each.topic)?.partitions[each.partition]?.leader ?? -1;
      const led = byLeader.get(leader) ?? [];
      led.push(each);
      byLeader.set(leader, led);
    }
    const found = new Map<TopicPartition, number | undefined>();
    await Promise.all(
      Array.from(byLeader, async ([leader, led]) => {
        const offsets = await this.#ask(leader, led);
        led.forEach((each, index) => found.set(each, offsets[index] ?? undefined));
      }),
    );
    return partitions.map((each) => found.get(each));
  }

  close(): void {
    for (const session of this.#sessions.values()) session.close();
  }

  #openSession(connection: RpcConnection): number {
    const sessionId = this.#nextSessionId++;
    this.#sessions.set(
      sessionId,
      new FollowerSession(this.#context, this.#replicas, this.#throttle, connection),
    );
    connection.onClose(() => this.#sessions.delete(sessionId));
    return sessionId;
  }

  #localHighWatermarks(partitions: readonly TopicPartition[]): (number | null)[] {
    return partitions.map(
      ({ topic, partition }) => this.#replicas.find(topic, partition)?.leadership?.log.highWatermark ?? null,
    );
  }

  async #ask(brokerId: number, partitions: readonly TopicPartition[]): Promise<readonly (number | null)[]> {
    if (brokerId === this.#context.brokerId) return this.#localHighWatermarks(partitions);
    const broker = this.#context.metadataCache.broker(brokerId);
    const names = partitions.map(({ topic, partition }) => ({ topic, partition }));
    return (await askPeer(this.#context, broker, DescribeHighWatermarks, names, QUERY_TIMEOUT_MS)) ?? [];
  }
}
