import { OFFSETS_TOPIC } from '@odradek/metadata';
import { buildBatch } from '@odradek/protocol';
import { expect } from 'vitest';
import type { GroupSettings } from '../group/settings.ts';
import { CONSUMER_SETTINGS, GROUP, Harness, REBALANCE_MS, topicImage } from './harness.ts';

export const ORDERS_ID = topicImage('orders', 4).id;
export const held = (...partitions: number[]) =>
  partitions.length > 0 ? [{ topicId: ORDERS_ID, partitions }] : [];
export const given = (memberEpoch: number, ...partitions: number[]) => ({
  memberEpoch,
  assignment: { topicPartitions: held(...partitions) },
});

/** A coordinator with shorthands for the consumer protocol. The topic orders has four partitions. */
export class ConsumerHarness extends Harness {
  hiddenTopics: string[] = [];

  constructor(consumer: Partial<GroupSettings['consumer']> = {}) {
    super({ consumer: { ...CONSUMER_SETTINGS, ...consumer } });
    this.setTopics(topicImage('orders', 4), topicImage('refunds', 3));
  }

  setTopics(...topics) {
    this.changeMetadata({ topics: [topicImage(OFFSETS_TOPIC, 1), ...topics] });
  }

  beat(memberId: string, memberEpoch: number, topicPartitions = null, fields = {}) {
    const unchanged = {
      instanceId: null,
      rackId: null,
      rebalanceTimeoutMs: -1,
      subscribedTopicNames: null,
      subscribedTopicRegex: null,
      serverAssignor: null,
    };
    const request = {
      groupId: GROUP,
      memberId,
      memberEpoch,
      topicPartitions,
      clientId: 'client',
      clientHost: '/127.0.0.1',
    };
    const visible = () =>
      Array.from(this.metadataCache.topics(), ({ name }) => name).filter(
        (name) => !this.hiddenTopics.includes(name),
      );
    return this.ask((shard) => shard.consumerHeartbeat({ ...unchanged, ...request, ...fields }, visible));
  }

  enter(memberId: string, fields = {}) {
    return this.beat(memberId, 0, [], {
      rebalanceTimeoutMs: REBALANCE_MS,
      subscribedTopicNames: ['orders'],
      ...fields,
    });
  }

  /** At epoch 3, a holds partitions 0 and 1, and b holds 2 and 3. */
  async formPair(fieldsOfB = {}) {
    await this.enter('a');
    await this.enter('b', fieldsOfB);
    await this.beat('a', 2, held(0, 1));
    expect(await this.beat('b', 3)).toMatchObject(given(3, 2, 3));
  }

  group() {
    return this.ask((shard) => shard.describeConsumerGroup(GROUP));
  }

  async memberIds() {
    return (await this.group()).members.map(({ memberId }) => memberId).sort();
  }

  /** Keeps the last record of each key, and loads that. */
  compactAndFailOver({ dropsTombstones = false } = {}) {
    const latest = new Map<string, { key: Buffer; value: Buffer | null }>();
    for (const { key, value } of this.partition.records) {
      latest.delete(key.toString('hex'));
      if (value || !dropsTombstones) latest.set(key.toString('hex'), { key, value });
    }
    this.partition.batches = [];
    if (latest.size > 0) this.partition.append(buildBatch([...latest.values()]));
    this.failOver();
  }
}
