import { readFileSync } from 'node:fs';
import {
  AlterConfigsApi,
  ConfigOperation,
  CreateAclsApi,
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteAclsApi,
  DeleteTopicsApi,
  DescribeAclsApi,
  DescribeConfigsApi,
  ErrorCode,
  errorName,
  IncrementalAlterConfigsApi,
  InitProducerIdApi,
  MetadataApi,
  buildBatch,
  ProduceApi,
} from '@odradek/protocol';
import { beforeAll, describe, expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { connect } from '../../support/connect.ts';
import { ANY_ACL, creationOf, errorsIn } from '../authorization/support.ts';

const [TOPIC, BROKER, LOGGER] = [2, 4, 8];
let cluster;
let bystander;

beforeAll(async () => {
  cluster = await startTestCluster({ brokers: 3, overrides: { 'num.partitions': 2 } });
  const controller = await cluster.controller();
  bystander = cluster.brokers.find(({ id }) => id !== controller.id);
});

/** Through a broker that is not the controller, unless told otherwise. */
const send = async (api, body, broker = bystander) => (await connect(broker.address)).send(api, body);
const onEveryBroker = (ask) => Promise.all(cluster.brokers.map(ask));
const describeTopic = async (name, broker, allowAutoTopicCreation = false) =>
  (await send(MetadataApi, { topics: [{ name }], allowAutoTopicCreation }, broker)).topics[0];
const create = async (topic, options = {}) =>
  (
    await send(CreateTopicsApi, {
      topics: [{ numPartitions: -1, replicationFactor: -1, ...topic }],
      ...options,
    })
  ).topics[0];

async function setting(resourceType, resourceName, key, broker) {
  const { results } = await send(
    DescribeConfigsApi,
    { resources: [{ resourceType, resourceName, configurationKeys: [key] }] },
    broker,
  );
  return results[0].configs[0]?.value;
}

async function alter(resourceType, resourceName, name, value, configOperation = ConfigOperation.SET) {
  const { responses } = await send(IncrementalAlterConfigsApi, {
    resources: [{ resourceType, resourceName, configs: [{ name, value, configOperation }] }],
  });
  return errorName(responses[0].errorCode);
}

async function produce(name, valueBytes) {
  const records = buildBatch([{ value: Buffer.alloc(valueBytes), timestamp: Date.now() }]);
  const leader = cluster.broker((await describeTopic(name)).partitions[0].leaderId);
  const { responses } = await send(
    ProduceApi,
    { acks: -1, timeoutMs: 30_000, topicData: [{ name, partitionData: [{ index: 0, records }] }] },
    leader,
  );
  return errorName(responses[0].partitionResponses[0].errorCode);
}

describe('topics', () => {
  it('are usable through every broker once created, grown or gone once the answer comes', async () => {
    const { topicId, ...created } = await create({ name: 'fresh' });
    expect(created).toMatchObject({ errorCode: 0, numPartitions: 2, replicationFactor: 3 });
    const seen = await onEveryBroker((broker) => describeTopic('fresh', broker));
    expect(seen).toEqual(Array(3).fill(seen[0]));
    expect(seen[0]).toMatchObject({ topicId, partitions: [{ errorCode: 0 }, { errorCode: 0 }] });
    expect(await produce('fresh', 1)).toBe('NONE');

    await send(CreatePartitionsApi, { topics: [{ name: 'fresh', count: 5, assignments: null }] });
    expect(
      await onEveryBroker(async (broker) => (await describeTopic('fresh', broker)).partitions.length),
    ).toEqual([5, 5, 5]);

    expect((await send(DeleteTopicsApi, { topics: [{ topicId }] })).responses).toMatchObject([
      { name: 'fresh', errorCode: 0 },
    ]);
    expect(await onEveryBroker(async (broker) => (await describeTopic('fresh', broker)).errorCode)).toEqual([
      3, 3, 3,
    ]);
  });

  it('are created on first use, when the client allows it', async () => {
    expect((await describeTopic('automatic')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    await expect
      .poll(async () => (await describeTopic('automatic', bystander, true)).partitions, { timeout: 30_000 })
      .toHaveLength(2);
  });

  it.each([
    ['INVALID_PARTITIONS', { numPartitions: 0 }],
    ['INVALID_REPLICATION_FACTOR', { replicationFactor: 4 }],
    ['INVALID_CONFIG', { configs: [{ name: 'retention.ms', value: 'soon' }] }],
    ['INVALID_CONFIG', { configs: [{ name: 'retension.ms', value: '1' }] }],
    ['INVALID_CONFIG', { configs: [{ name: '__proto__', value: '1' }] }],
    ['INVALID_CONFIG', { configs: [{ name: 'remote.storage.enable', value: 'true' }] }],
    ['INVALID_REPLICA_ASSIGNMENT', { assignments: [{ partitionIndex: 1, brokerIds: [1] }] }],
    ['INVALID_REPLICA_ASSIGNMENT', { assignments: [{ partitionIndex: 0, brokerIds: [1, 1] }] }],
    ['INVALID_REQUEST', { numPartitions: 1, assignments: [{ partitionIndex: 0, brokerIds: [1] }] }],
    ['INVALID_TOPIC_EXCEPTION', { name: '../escape' }],
  ])('are refused with %s for %j', async (error, changes) => {
    expect(errorName((await create({ name: 'refused', ...changes })).errorCode)).toBe(error);
    expect((await describeTopic('refused')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
  });

  it('are only checked under validateOnly', async () => {
    expect((await create({ name: 'imagined' }, { validateOnly: true })).errorCode).toBe(0);
    expect((await describeTopic('imagined')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
  });

  it.each(['__proto__', 'constructor', 'zookeeper'])('may be called %s', async (name) => {
    expect((await create({ name })).errorCode).toBe(0);
    expect(await produce(name, 1)).toBe('NONE');
  });
});

describe('configs', () => {
  it('apply live, the topic over the cluster default', async () => {
    await create({ name: 'sized' });
    expect(await alter(BROKER, '', 'message.max.bytes', '500')).toBe('NONE');
    expect(await onEveryBroker((broker) => setting(TOPIC, 'sized', 'max.message.bytes', broker))).toEqual([
      '500',
      '500',
      '500',
    ]);
    expect(await produce('sized', 1000)).toBe('MESSAGE_TOO_LARGE');
    await alter(TOPIC, 'sized', 'max.message.bytes', '5000');
    expect(await produce('sized', 1000)).toBe('NONE');
    await send(AlterConfigsApi, { resources: [{ resourceType: TOPIC, resourceName: 'sized', configs: [] }] });
    expect(await produce('sized', 1000)).toBe('MESSAGE_TOO_LARGE');
    await alter(BROKER, '', 'message.max.bytes', null, ConfigOperation.DELETE);
    expect(await produce('sized', 1000)).toBe('NONE');
  });

  it('append to and subtract from the list in force', async () => {
    await create({ name: 'listed' });
    await alter(TOPIC, 'listed', 'cleanup.policy', 'compact', ConfigOperation.APPEND);
    expect(await setting(TOPIC, 'listed', 'cleanup.policy')).toBe('delete,compact');
    await alter(TOPIC, 'listed', 'cleanup.policy', 'delete', ConfigOperation.SUBTRACT);
    expect(await setting(TOPIC, 'listed', 'cleanup.policy')).toBe('compact');
    expect(await alter(TOPIC, 'listed', 'retention.ms', '1', ConfigOperation.APPEND)).toBe('INVALID_CONFIG');
  });

  it('store and describe a key that has no effect', async () => {
    const id = String(bystander.id);
    expect(await alter(BROKER, id, 'num.io.threads', '4')).toBe('NONE');
    expect(await setting(BROKER, id, 'num.io.threads')).toBe('4');
  });

  it('tell web UIs a version, and the defaults that follow the size of the cluster', async () => {
    const id = String(bystander.id);
    expect(await setting(BROKER, id, 'inter.broker.protocol.version')).toBe('4.4');
    expect(await setting(BROKER, id, 'transaction.state.log.replication.factor')).toBe('3');
  });

  it("change the level of a broker's log", async () => {
    const id = String(bystander.id);
    const logsRefusal = async (version: number) => {
      await (await connect(bystander.address)).send(ProduceApi, { acks: 1, topicData: [] }, version);
      return readFileSync(bystander.logFile, 'utf8').includes(`Version ${version} of Produce`);
    };
    expect(await alter(LOGGER, id, 'root', 'ERROR')).toBe('NONE');
    expect([await setting(LOGGER, id, 'root'), await logsRefusal(1)]).toEqual(['ERROR', false]);
    expect(await alter(LOGGER, id, 'root', 'INFO')).toBe('NONE');
    await expect.poll(() => logsRefusal(2)).toBe(true);
  });

  it.each([
    ['ssl.engine.factory.class', 'com.example.Engines'],
    ['cordoned.log.dirs', '/a'],
    ['num.io.threads', 'many'],
    ['num.replica.fetchers', '3'],
    ['num.replica.fetchers', '0'],
    ['log.dirs', '/elsewhere'],
  ])('refuse %s=%s on a running broker', async (key, value) => {
    const id = String(bystander.id);
    const before = await setting(BROKER, id, key);
    expect(await alter(BROKER, id, key, value)).toBe('INVALID_REQUEST');
    expect(await setting(BROKER, id, key)).toBe(before);
  });
});

it('never gives two producers one id, across brokers, blocks and a restart', async () => {
  const takeIds = async (broker) => {
    const connection = await connect(broker.address);
    const answers = await Promise.all(
      Array.from({ length: 1100 }, () => connection.send(InitProducerIdApi, { transactionalId: null })),
    );
    return answers.map(({ producerId }) => producerId);
  };
  const ids = (await onEveryBroker(takeIds)).flat();
  await bystander.kill();
  await bystander.start();
  ids.push(...(await takeIds(bystander)));
  expect(new Set(ids.filter((id) => id >= 0)).size).toBe(4400);
});

it('has no ACLs without an authorizer', async () => {
  const responses = [
    await send(CreateAclsApi, { creations: [creationOf('alice', 'Read Topic orders')] }),
    await send(DescribeAclsApi, ANY_ACL),
    await send(DeleteAclsApi, { filters: [ANY_ACL] }),
  ];
  expect(responses.flatMap(errorsIn)).toEqual(Array(3).fill('SECURITY_DISABLED'));
});
