import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, throwIfError } from '@odradek/client';
import { type Address, type Deferred, deferred } from '@odradek/platform';
import { ConsumerGroupHeartbeatApi, type RequestInput } from '@odradek/protocol';
import type { Stage } from '../stage.ts';

type Heartbeat = RequestInput<typeof ConsumerGroupHeartbeatApi>;

const REBALANCE_TIMEOUT_MS = 300_000;

/**
 * Members of KIP-848 that read no records, so that a hundred cost little. Like a real consumer, each has its own
 * connection, waits as long as the coordinator says, and confirms a new assignment at once.
 */
export class ConsumerGroup {
  readonly #stage: Stage;
  readonly #coordinator: Address;
  readonly #groupId: string;
  readonly #topic: string;
  readonly #partitionCount: number;
  /** By member, its partitions. */
  readonly #shares = new Map<string, readonly number[]>();
  readonly #failure = deferred<never>();
  readonly #closing = new AbortController();
  #wanted: { readonly memberCount: number; readonly settled: Deferred<undefined> } | undefined;

  constructor(stage: Stage, coordinator: Address, groupId: string, topic: string, partitionCount: number) {
    this.#stage = stage;
    this.#coordinator = coordinator;
    this.#groupId = groupId;
    this.#topic = topic;
    this.#partitionCount = partitionCount;
    setMaxListeners(0, this.#closing.signal);
    this.#failure.promise.catch(() => undefined);
  }

  /** Adds a member after each delay. Resolves once all partitions are owned, and the shares are even. */
  async grow(delaysMs: readonly number[]): Promise<void> {
    const settled = deferred<undefined>();
    this.#wanted = { memberCount: this.#shares.size + delaysMs.length, settled };
    for (const delayMs of delaysMs) this.#runMember(delayMs).catch(this.#failure.reject);
    await Promise.race([settled.promise, this.#failure.promise]);
  }

  /** The members' sessions are left to expire. */
  close(): void {
    this.#closing.abort();
  }

  async #runMember(delayMs: number): Promise<never> {
    const { signal } = this.#closing;
    await sleep(delayMs, undefined, { signal });
    const connection = await Connection.open(this.#stage.client.platform, this.#coordinator, {}, signal);
    const memberId = randomUUID();
    let news: Heartbeat = {
      memberEpoch: 0,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      subscribedTopicNames: [this.#topic],
      topicPartitions: [],
    };
    for (;;) {
      const answer = await connection.send(ConsumerGroupHeartbeatApi, {
        groupId: this.#groupId,
        memberId,
        ...news,
      });
      throwIfError(answer, this.#groupId);
      const { memberEpoch, assignment, heartbeatIntervalMs } = answer;
      news = { memberEpoch, topicPartitions: assignment?.topicPartitions };
      if (assignment)
        this.#own(
          memberId,
          assignment.topicPartitions.flatMap(({ partitions }) => partitions),
        );
      else await sleep(heartbeatIntervalMs, undefined, { signal });
    }
  }

  #own(memberId: string, partitions: readonly number[]): void {
    this.#shares.set(memberId, partitions);
    const shares = [...this.#shares.values()];
    const owned = shares.flat();
    assert.equal(new Set(owned).size, owned.length, 'No partition may have two owners');
    const sizes = shares.map(({ length }) => length);
    const isEven = Math.max(...sizes) - Math.min(...sizes) <= 1;
    if (isEven && owned.length === this.#partitionCount && shares.length === this.#wanted?.memberCount)
      this.#wanted.settled.resolve(undefined);
  }
}
