import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildBatch, CreateTopicsApi, DescribeConfigsApi, MetadataApi, ProduceApi } from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startZooKeeper } from '../../../packages/cluster/src/zookeeper/index.ts';
import { testZooKeeper } from '../../support/cluster.ts';
import { connect } from '../../support/connect.ts';
import { eventually } from '../../support/eventually.ts';
import { lacks } from '../../support/requirements.ts';

const scratch = mkdtempSync(join(tmpdir(), 'odradek-process-'));
const newDirectory = () => mkdtempSync(join(scratch, 'logs-'));
let zookeeper;
let clusterCount = 0;

beforeAll(async () => {
  zookeeper = await startZooKeeper({ kind: await testZooKeeper(), dataDirectory: newDirectory() });
});
afterAll(async () => {
  await zookeeper.close();
  rmSync(scratch, { recursive: true, force: true });
});

/** The four keys that a broker needs, in a cluster of its own. */
const minimal = (changes = {}) => ({
  'broker.id': 1,
  listeners: 'PLAINTEXT://localhost:0',
  'zookeeper.connect': `${zookeeper.connectString}/clusters/${clusterCount++}`,
  'log.dirs': newDirectory(),
  ...changes,
});

function launch(properties, args = [], env = {}) {
  const overrides = Object.entries(properties).flatMap(([key, value]) => ['--override', `${key}=${value}`]);
  const child = spawn(process.execPath, ['dist/cli.js', 'broker', ...args, ...overrides], {
    env: { ...process.env, ...env },
  });
  const run = { child, stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
  child.stdout.on('data', (data) => (run.stdout += data));
  child.stderr.on('data', (data) => (run.stderr += data));
  onTestFinished(() => kill(run));
  return run;
}

async function kill({ child, exited }) {
  child.kill('SIGKILL');
  await exited;
}

async function start(...parts) {
  const run = launch(...parts);
  const { listeners, http } = await eventually(() => {
    expect(run.stderr).toBe('');
    return JSON.parse(run.stdout.split('\n').find((line) => line.includes('] started')));
  });
  const addresses = listeners.map((listener) => listener.split('://')[1]);
  return Object.assign(run, { addresses, address: addresses[0], http });
}

async function startWithData(properties) {
  const broker = await start(properties);
  const connection = await connect(broker.address);
  await connection.send(CreateTopicsApi, {
    topics: [{ name: 'kept', numPartitions: 1, replicationFactor: 1 }],
  });
  const partitionData = [
    { index: 0, records: buildBatch([{ value: Buffer.from('precious'), timestamp: Date.now() }]) },
  ];
  const { responses } = await connection.send(ProduceApi, {
    acks: -1,
    timeoutMs: 30_000,
    topicData: [{ name: 'kept', partitionData }],
  });
  expect(responses[0].partitionResponses[0].errorCode).toBe(0);
  return broker;
}

const contentsOf = (directory) =>
  readdirSync(directory, { recursive: true })
    .filter((name) => name !== '.lock' && statSync(join(directory, name)).isFile())
    .map((name) => [name, readFileSync(join(directory, name), 'hex')]);

async function expectRefusal(properties, reason) {
  const before = contentsOf(properties['log.dirs']);
  const run = launch(properties);
  expect(await run.exited).toBe(1);
  expect(run.stderr).toMatch(/^odradek: [^\n]+\n$/);
  expect(run.stderr).toMatch(reason);
  expect(contentsOf(properties['log.dirs'])).toEqual(before);
}

async function occupyPort() {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return server.address().port;
}

describe('odradek broker', () => {
  it('forms a cluster on one host from four keys, and serves each listener its own addresses', async () => {
    const first = minimal({
      listeners: 'PLAINTEXT://localhost:0,OUTSIDE://localhost:0',
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT',
      'broker.rack': 'east',
    });
    const second = minimal({ 'broker.id': 2, 'zookeeper.connect': first['zookeeper.connect'] });
    const brokers = await Promise.all([start(first), start(second)]);
    const brokersSeenAt = async (address) => {
      const metadata = await (await connect(address)).send(MetadataApi, { topics: [] });
      return metadata.brokers
        .map(({ nodeId, host, port, rack }) => `${nodeId} ${host}:${port} ${rack}`)
        .sort();
    };
    for (const { address } of brokers) {
      await eventually(async () =>
        expect(await brokersSeenAt(address)).toEqual([
          `1 ${brokers[0].address} east`,
          `2 ${brokers[1].address} null`,
        ]),
      );
    }
    expect(await brokersSeenAt(brokers[0].addresses[1])).toEqual([`1 ${brokers[0].addresses[1]} east`]);
  });

  it("runs on the settings of Kafka 3's stock file, saved on Windows, under the environment and overrides", async () => {
    const stock = {
      'broker.id': 0,
      'num.network.threads': 3,
      'num.io.threads': 8,
      'socket.send.buffer.bytes': 102400,
      'socket.receive.buffer.bytes': 102400,
      'socket.request.max.bytes': 104857600,
      'log.dirs': '/tmp/kafka-logs',
      'num.partitions': 1,
      'num.recovery.threads.per.data.dir': 1,
      'offsets.topic.replication.factor': 1,
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'log.retention.hours': 168,
      'log.retention.check.interval.ms': 300000,
      'zookeeper.connect': 'localhost:2181',
      'zookeeper.connection.timeout.ms': 18000,
      'group.initial.rebalance.delay.ms': 0,
    };
    const file = join(newDirectory(), 'server.properties');
    writeFileSync(
      file,
      `\ufeff${Object.entries(stock)
        .map(([key, value]) => `${key}: ${value}  \r\n`)
        .join('')}`,
    );
    const { 'broker.id': brokerId, ...overrides } = minimal({ 'message.max.byte': 1 });
    const broker = await start(overrides, [file, '--env'], {
      KAFKA_BROKER_ID: brokerId,
      KAFKA_LOG_DIRS: join(scratch, 'unused'),
    });
    const configurationKeys = ['log.retention.hours', 'log.dirs'];
    const { results } = await (
      await connect(broker.address)
    ).send(DescribeConfigsApi, {
      resources: [{ resourceType: 4, resourceName: '1', configurationKeys }],
    });
    expect(results[0].configs.map(({ value, configSource }) => [value, configSource])).toEqual([
      ['168', 4],
      [overrides['log.dirs'], 4],
    ]);
    expect(broker.stdout.match(/Unknown setting[^"]*/g)).toEqual([
      'Unknown setting message.max.byte is ignored; did you mean message.max.bytes?',
    ]);
  });

  it('reports its health, state and metrics over HTTP, without the secret', async () => {
    const broker = await startWithData(minimal({ 'cluster.secret': 'open-sesame' }));
    const get = (path) => fetch(`http://${broker.http}${path}`);
    expect(
      await Promise.all(['/live', '/ready', '/other'].map(async (path) => (await get(path)).status)),
    ).toEqual([200, 200, 404]);
    const [state, metrics] = await Promise.all(
      ['/state', '/metrics'].map(async (path) => (await get(path)).text()),
    );
    expect(JSON.parse(state)).toMatchObject({
      brokerId: 1,
      state: 'running',
      metadataCache: { controllerId: 1 },
    });
    expect(metrics).toMatch(/^kafka_network_requestmetrics_totaltimems_count\{request="Produce"\} 1$/m);
    expect(metrics).toMatch(/^nodejs_eventloop_lag_p99_seconds /m);
    const configs = await (
      await connect(broker.address)
    ).send(DescribeConfigsApi, {
      resources: [{ resourceType: 4, resourceName: '1', configurationKeys: null }],
      includeSynonyms: true,
    });
    expect([state, metrics, JSON.stringify(configs), broker.stdout].join()).not.toContain('open-sesame');
  });
});

describe('a broker that cannot start says why in one line, and touches no data', () => {
  it('with a bad value', () =>
    expectRefusal(minimal({ 'num.partitions': 'many' }), /"many" for num.partitions/));

  it.each([
    ['listeners', 'PLAINTEXT://localhost:'],
    ['replication.port', ''],
    ['control.port', ''],
    ['http.listener', 'localhost:'],
  ])('with a taken port in %s', async (key, prefix) => {
    const port = await occupyPort();
    await expectRefusal(minimal({ [key]: prefix + port }), new RegExp(`${port}.*in use`));
  });

  it('with an unreachable ZooKeeper', async () => {
    const unreachable = {
      'zookeeper.connect': `127.0.0.1:${await occupyPort()}`,
      'zookeeper.connection.timeout.ms': 300,
    };
    await expectRefusal(minimal(unreachable), /ZooKeeper/);
  });

  it('with a locked directory, or an id in use', async () => {
    const properties = minimal();
    await start(properties);
    const intruder = launch({ ...properties, 'broker.id': 2 });
    expect(await intruder.exited).toBe(1);
    expect(intruder.stderr).toMatch(/^odradek: [^\n]*(locked|in use)[^\n]*\n$/);
    await expectRefusal({ ...properties, 'log.dirs': newDirectory() }, /id 1 .*in use/i);
  });

  it('with a copy of the data of a broker that is running', async () => {
    const properties = minimal();
    await kill(await startWithData(properties));
    const copy = newDirectory();
    cpSync(properties['log.dirs'], copy, { recursive: true });
    await start(properties);
    await expectRefusal({ ...properties, 'log.dirs': copy }, /id 1 .*in use/i);
  });

  it("with another cluster's data, or another broker's", async () => {
    const properties = minimal();
    await kill(await startWithData(properties));
    await expectRefusal(minimal({ 'log.dirs': properties['log.dirs'] }), /cluster/);
    await expectRefusal({ ...properties, 'broker.id': 2 }, /broker 1/);
  });

  it('with a file that is not there', async () => {
    const run = launch({}, [join(scratch, 'missing.properties')]);
    expect(await run.exited).toBe(1);
    expect(run.stderr).toMatch(/^odradek: Cannot read .*missing.properties[^\n]*\n$/);
  });
});

describe.skipIf(lacks('signals'))('signals', () => {
  it.each(['SIGTERM', 'SIGINT'])('%s stops the broker in order', async (signal) => {
    const properties = minimal();
    const broker = await startWithData(properties);
    broker.child.kill(signal);
    expect(await broker.exited).toBe(0);
    expect(readdirSync(properties['log.dirs'])).toContain('.kafka_cleanshutdown');
  });

  it('a second one ends it at once', async () => {
    const first = minimal({ 'zookeeper.session.timeout.ms': 30_000 });
    const controller = await start(first);
    const broker = await start({ ...first, 'broker.id': 2, 'log.dirs': newDirectory() });
    controller.child.kill('SIGSTOP');
    broker.child.kill('SIGTERM');
    await eventually(() => expect(broker.stdout).toContain('Shutting down'));
    expect((await fetch(`http://${broker.http}/ready`)).status).toBe(503);
    broker.child.kill('SIGTERM');
    expect(await broker.exited).toBe(143);
  });
});
