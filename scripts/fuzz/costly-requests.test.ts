// Small requests that must not cost the broker, or its answer, much more than their own size.
import * as Kafka from '@odradek/protocol';
import { SimulatedCluster } from '@odradek/simulator';
import { expect, test } from 'vitest';

const { ErrorCode } = Kafka;
const LONGEST = 'x'.repeat(Kafka.MAX_STRING_BYTES);
const ORDERS = { resourceType: Kafka.ConfigResourceType.TOPIC, resourceName: 'orders' };
const many = (make, length = 1000) => Array.from({ length }, (_, index) => make(index));
const newTopic = (name) => ({ name, numPartitions: 1, replicationFactor: 1 });

function withBroker(script) {
  const cluster = new SimulatedCluster({ seed: 1, brokerCount: 1 });
  return cluster.run(async () => {
    const client = cluster.client('client');
    const send = (api, body) => client.sendToAny(api, body);
    const { topics } = await send(Kafka.CreateTopicsApi, { topics: [newTopic('orders')] });
    await script(send, topics[0].topicId);
  });
}

test('what is named many times is answered once', () =>
  withBroker(async (send, topicId) => {
    const metadata = await send(Kafka.MetadataApi, {
      topics: many((index) => ({ topicId, name: `${index}` })),
    });
    expect(metadata.topics).toMatchObject([{ name: 'orders' }]);
    const configs = await send(Kafka.DescribeConfigsApi, { resources: many(() => ORDERS) });
    expect(configs.results).toMatchObject([{ ...ORDERS, errorCode: ErrorCode.NONE }]);
    const election = await send(Kafka.ElectLeadersApi, {
      topicPartitions: [{ topic: 'orders', partitions: many(() => 0) }],
    });
    expect(election.replicaElectionResults).toMatchObject([
      { partitionResult: [{ errorCode: ErrorCode.ELECTION_NOT_NEEDED }] },
    ]);
  }));

test('a long name is not repeated for each of its partitions', () =>
  withBroker(async (send) => {
    const partitions = many((partitionIndex) => ({ partitionIndex, replicas: [1] }));
    const { responses } = await send(Kafka.AlterPartitionReassignmentsApi, {
      topics: [{ name: LONGEST, partitions }],
    });
    expect(responses[0].partitions[999].errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    expect(JSON.stringify(responses).length).toBeLessThan(200_000);
  }));

test('an error that quotes the longest string still fits in the answer', () =>
  withBroker(async (send) => {
    const resources = [{ ...ORDERS, configs: [{ name: LONGEST, value: '1' }] }];
    const { responses } = await send(Kafka.AlterConfigsApi, { resources });
    expect(responses[0].errorCode).toBe(ErrorCode.INVALID_CONFIG);
  }));

test('a list cannot be appended to until it is too long to describe', () =>
  withBroker(async (send) => {
    const append = async (brokerId) => {
      const value = many((partition) => `${partition}:${brokerId}`, 3000).join();
      const configs = [
        {
          name: 'leader.replication.throttled.replicas',
          configOperation: Kafka.ConfigOperation.APPEND,
          value,
        },
      ];
      return (await send(Kafka.IncrementalAlterConfigsApi, { resources: [{ ...ORDERS, configs }] }))
        .responses[0].errorCode;
    };
    expect([await append(1), await append(2)]).toEqual([ErrorCode.NONE, ErrorCode.INVALID_CONFIG]);
  }));

test('one request creates at most 10,000 topics', () =>
  withBroker(async (send) => {
    const topics = many((index) => newTopic(`t${index}`), 10_001);
    const response = await send(Kafka.CreateTopicsApi, { topics, validateOnly: true });
    expect(response.topics[0].errorCode).toBe(ErrorCode.POLICY_VIOLATION);
  }));
