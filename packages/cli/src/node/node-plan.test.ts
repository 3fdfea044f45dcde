import { UserError } from '@odradek/platform';
import { describe, expect, it } from 'vitest';
import { planNode } from './node-plan.ts';

const COMBINED = {
  'process.roles': 'broker, controller ',
  'node.id': '1',
  'controller.quorum.voters': '1@kafka:9093',
  'controller.listener.names': 'controller',
  listeners: 'PLAINTEXT://:9092, CONTROLLER://kafka:9093',
  'advertised.listeners': 'PLAINTEXT://localhost:9092,CONTROLLER://kafka:9093',
  'log.dirs': '/a,/b',
  'cluster.id': 'given',
};
const CONTROLLER = { 'process.roles': 'controller', listeners: 'CONTROLLER://:9093' };
const BROKER = { 'process.roles': 'broker', 'node.id': '2', listeners: 'PLAINTEXT://:9092' };
const THREE_VOTERS = { 'controller.quorum.voters': '1@a:9093,2@b:9093,3@c:9093' };
const REPLICATED = { 'offsets.topic.replication.factor': '3' };
const SASL = { 'listener.security.protocol.map': 'PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT' };
const TLS_CONTROLLER = { 'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:SSL' };
const bootstrapAt = (servers) => ({
  'controller.quorum.voters': '',
  'controller.quorum.bootstrap.servers': servers,
});

const plan = (...changes) =>
  planNode(Object.assign({}, COMBINED, ...changes), async (host) => host === 'this-machine');

describe('planNode', () => {
  it("gives a combined node's broker no controller listener", async () => {
    const { broker, zookeeper } = await plan();
    expect(broker).toMatchObject({
      listeners: 'PLAINTEXT://:9092',
      'advertised.listeners': 'PLAINTEXT://localhost:9092',
      'cluster.id': 'given',
    });
    expect(zookeeper.directory).toBe('/a/zookeeper');
    expect((await plan({ 'metadata.log.dir': '/m' })).zookeeper.directory).toBe('/m/zookeeper');
  });

  it.each([
    ['127.0.0.1', []],
    ['127.0.0.1', [SASL]],
    ['127.0.0.1', [TLS_CONTROLLER]],
    ['127.0.0.1', [{ 'default.replication.factor': '1' }]],
    ['127.0.0.1', [REPLICATED, { 'controller.quorum.voters': '1@localhost:9093' }]],
    ['127.0.0.1', [bootstrapAt('kafka:9093')]],
    ['127.0.0.1', [bootstrapAt('this-machine:9093')]],
    ['127.0.0.1', [{ 'controller.quorum.bootstrap.servers': 'a:1,b:1' }]],
    ['kafka', [REPLICATED]],
    ['', [CONTROLLER]],
  ])('binds ZooKeeper to "%s" with %j', async (host, changes) => {
    expect((await plan(...changes)).zookeeper.bind).toEqual({ host, port: 9093 });
  });

  it.each([{}, bootstrapAt('kafka:9093'), { ...SASL, 'zookeeper.set.acl': 'TRUE' }])(
    'sends a broker to its controller with %j',
    async (changes) => {
      const { broker, zookeeper } = await plan(BROKER, changes);
      expect([broker['zookeeper.connect'], zookeeper]).toEqual(['kafka:9093/kafka', undefined]);
    },
  );

  it('lets zookeeper.connect win', async () => {
    const external = { ...THREE_VOTERS, ...TLS_CONTROLLER, 'zookeeper.connect': 'zk:2181' };
    expect(await plan(external)).toEqual({
      isKraft: true,
      broker: expect.objectContaining({ 'zookeeper.connect': 'zk:2181', listeners: 'PLAINTEXT://:9092' }),
    });
    expect(await plan(external, CONTROLLER)).toEqual({
      isKraft: true,
      idleListener: { host: '', port: 9093 },
    });
  });

  it('passes over what is left of KRaft in ZooKeeper mode', async () => {
    const { broker, ...rest } = await plan(THREE_VOTERS, { 'process.roles': '' });
    expect(rest).toEqual({ isKraft: false });
    expect([broker.listeners, broker['cluster.id']]).toEqual(['PLAINTEXT://:9092', undefined]);
  });

  it.each([
    [
      [THREE_VOTERS],
      /names 3 controllers[^]*zookeeper.connect=[^]*image: zookeeper[^]*KAFKA_ZOOKEEPER_CONNECT[^]*datalog need volumes/,
    ],
    [[BROKER, THREE_VOTERS], /names 3 controllers/],
    [[bootstrapAt('a:9093,b:9093')], /bootstrap.servers names 2 controllers/],
    [[bootstrapAt('other:9093')], /another controller .*voters=1@other:9093/],
    [[bootstrapAt('this-machine:9193')], /another controller/],
    [[{ 'process.roles': 'both' }], /broker, controller or both/],
    [[{ 'controller.quorum.voters': 'kafka:9093' }], /must be id@host:port/],
    [[{ 'node.id': '7' }], /only node 1, but this controller's node.id is 7/],
    [[{ 'controller.listener.names': '' }], /A controller needs a listener/],
    [[{ listeners: 'CONTROLLER://:9093' }], /A broker needs a listener/],
    [[BROKER, { 'node.id': '1' }], /lacks controller/],
    [[BROKER, bootstrapAt('')], /set controller.quorum.voters/],
    [[CONTROLLER, TLS_CONTROLLER], /Put CONTROLLER:PLAINTEXT/],
    [[CONTROLLER, { 'create.topic.policy.class.name': 'my.Policy' }], /policy.class.name is not supported/],
    [[BROKER, TLS_CONTROLLER], /Put CONTROLLER:PLAINTEXT/],
    [[BROKER, SASL], /zookeeper.set.acl=true/],
    [[BROKER, SASL, { listeners: '' }], /zookeeper.set.acl=true/],
    [[BROKER, { listeners: 'SSL://:9092' }], /zookeeper.set.acl=true/],
    [[BROKER, { 'authorizer.class.name': 'any' }], /zookeeper.set.acl=true/],
    [[REPLICATED, SASL], /zookeeper.set.acl=true/],
  ])('refuses %j', async (changes, reason) => {
    await expect(plan(...changes)).rejects.toThrow(UserError);
    await expect(plan(...changes)).rejects.toThrow(reason);
  });
});
