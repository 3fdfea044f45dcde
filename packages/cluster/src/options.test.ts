import { expect, it } from 'vitest';
import { localDefaults } from './brokers/broker-plan.ts';
import { checkClusterOptions, listBrokers } from './options.ts';

it.each([
  [null, 'options must be an object'],
  [{ broker: 3 }, "options has no 'broker'. It takes brokers,"],
  [{ brokers: 0 }, 'options.brokers must be a whole number from 1 to 100, not 0.'],
  [{ brokers: '3' }, "not '3'"],
  [{ brokers: [] }, 'The number of brokers must be'],
  [{ brokers: [{}, { rack: '' }] }, 'options.brokers[1].rack must be'],
  [{ topics: ['orders'] }, 'options.topics[0] must be an object'],
  [{ topics: [{ partitions: 1 }] }, 'options.topics[0].name must be'],
  [{ topics: [{ name: 'a', partitions: 1.5 }] }, 'options.topics[0].partitions must be'],
  [{ topics: [{ name: 'a' }, { name: 'a' }] }, 'Topic a is declared twice.'],
  [{ overrides: { 'log.dirs': '/data' } }, 'log.dirs cannot be overridden'],
  [{ overrides: { 'num.partitions': null } }, "options.overrides['num.partitions'] must be"],
  [{ overrides: { 'zookeeper.connect': 'localhost:1' } }, 'give it as the zookeeper option'],
  [{ failoverMode: 'slow' }, 'one of fast, session-timeout'],
  [{ externalHost: 'host.docker.internal:9092' }, 'without a port'],
  [Promise.resolve({}), 'options is a promise: await it first.'],
  [{ port: 70_000 }, 'options.port must be'],
  [{ tls: 'yes' }, 'options.tls must be true or false'],
  [{ sasl: { users: { odradek: null } } }, "the cluster's own"],
  [{ sasl: { users: { 'a\nb': null } } }, 'without control characters'],
  [{ sasl: { users: { alice: null }, mechanism: 'PLAIN' } }, "options.sasl has no 'mechanism'"],
  [{ sasl: { oauth: true } }, "options.sasl.oauth must be 'unsigned' or an object"],
  [{ sasl: { oauth: { jwksUrl: 'file:///keys', issuer: 'a' } } }, 'options.sasl.oauth.audience must be'],
])('refuses %j', (options, message) => {
  expect(() => checkClusterOptions(options)).toThrow(message);
});

it.each([
  'alice:s3cret',
  { alice: 's3cret' },
  { users: [{ name: 'alice', password: 's3cret' }] },
  { users: { alice: { password: 's3cret' } } },
  { users: { alice: 's3cret\n' } },
])('refuses the sasl option %j without quoting the password', (sasl) => {
  expect(() => checkClusterOptions({ sasl })).toThrow(/^(?!.*s3cret).*password/);
});

it('takes undefined for an option that is not set', () => {
  expect(() => checkClusterOptions({ brokers: undefined, port: undefined })).not.toThrow();
});

it('starts every broker that has data', () => {
  expect(listBrokers({}, 0)).toHaveLength(3);
  expect(listBrokers({}, 5)).toHaveLength(5);
  expect(listBrokers({ brokers: 4 }, 2)).toHaveLength(4);
  expect(() => listBrokers({ brokers: 2 }, 3)).toThrow('holds 3 brokers');
});

it.each([
  [1, 1, 1],
  [2, 2, 1],
  [3, 3, 2],
  [7, 3, 2],
])('gives %i brokers %i replicas and a minimum ISR of %i', (brokerCount, replicas, minIsr) => {
  expect(localDefaults(brokerCount)).toMatchObject({
    'default.replication.factor': replicas,
    'min.insync.replicas': minIsr,
  });
});
