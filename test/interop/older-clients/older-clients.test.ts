// Clients that send versions which Kafka 4 has dropped, and Kafka Connect. All run at once, on one cluster.
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KafkaClient } from '@odradek/client';
import type { Cluster } from '@odradek/cluster';
import {
  ConfigResourceType,
  ConfigSource,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  OffsetCommitApi,
} from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it, type TestContext } from 'vitest';
import { compileProgram, ZOOKEEPER_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { javaArguments } from '../../../scripts/kafka/jvm.ts';
import { freePortRange, LOOPBACK } from '../../../scripts/kafka/ports.ts';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, committedOffsets, connectClient, describeGroup } from '../../support/groups.ts';
import { lacks } from '../../support/requirements.ts';
import { buildGoDriver, installPythonPackages } from '../clients/install.ts';

const WAIT_MS = 70_000;
const VALUES = Array.from({ length: 10 }, (_, index) => `value-${index}`);
const TETHERED = join(import.meta.dirname, '../../../scripts/kafka/java/Tethered.java');

const directory = mkdtempSync(join(tmpdir(), 'older-clients-'));
const children: ChildProcess[] = [];
let cluster: Cluster;
let admin: KafkaClient;
let servers: string;

beforeAll(async () => {
  const topics = ['faust', 'watched', 'lines', 'mirrored'].map((name) => ({ name, partitions: 1 }));
  cluster = await startTestCluster({ brokers: 3, topics, zookeeper: 'embedded' });
  admin = connectClient(cluster);
  servers = cluster.bootstrapServers.join();
});

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  admin?.close();
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
});

/** Starts a program that runs until the tests end, and returns the lines that it prints. */
function start({ onTestFailed }: TestContext, command: string, args: string[], env = {}) {
  const child = spawn(command, args, { cwd: directory, env: { ...process.env, ...env } });
  children.push(child);
  let [output, log] = ['', ''];
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stderr.on('data', (chunk) => (log += chunk));
  onTestFailed(() => console.error(`--- ${command} ---\n${output.slice(-4000)}\n${log.slice(-4000)}`));
  return () => output.trim().split('\n');
}

function writeFile(name: string, text: string) {
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

const untilCommitted = (name: string, offset: number, group = name) =>
  eventually(async () => expect(await committedOffsets(admin, group, name, [0])).toEqual([offset]), WAIT_MS);

/** So that a client which has moved on to later versions does not pass for an old one. */
async function expectSent(clientId: string | RegExp, ...versions: [api: string, version: number][]) {
  for (const [api, version] of versions) {
    const sent = (await cluster.requests({ api })).filter((entry) => entry.clientId?.match(clientId));
    expect(sent.map((entry) => `${api} ${entry.version}`)).toContain(`${api} ${version}`);
  }
}

describe.concurrent('older clients', { timeout: 900_000 }, () => {
  const runGo = async (name: string) => {
    const program = await buildGoDriver(join(import.meta.dirname, 'go'));
    return (await runProgram(program, [name, servers, name], { timeoutMs: WAIT_MS })).stdout
      .trim()
      .split('\n');
  };

  it.skipIf(lacks('go'))(
    "Shopify/sarama 1.38 reads a topic's configs, writes, reads and commits",
    async () => {
      expect(await runGo('sarama')).toEqual(['retention.ms=86400000, lists segment.ms: false', ...VALUES]);
      await untilCommitted('sarama', VALUES.length);
      await expectSent('^sarama$', ['DescribeConfigs', 0], ['OffsetCommit', 1]);
    },
  );

  it.skipIf(lacks('go'))(
    'kafka-go 0.4.47 creates and deletes topics, writes, reads and commits',
    async () => {
      expect(await runGo('kafka-go')).toEqual(VALUES);
      await untilCommitted('kafka-go', VALUES.length);
      expect((await admin.metadata()).topics.map(({ name }) => name)).not.toContain('kafka-go-deleted');
      await expectSent('kafka-go', ['CreateTopics', 0], ['DeleteTopics', 0]);
    },
  );

  it.skipIf(lacks('python3'))('faust-streaming 0.15 counts words in a table', async (context) => {
    const PYTHONPATH = await installPythonPackages(join(import.meta.dirname, 'faust/requirements.txt'));
    await cluster.produce(
      'faust',
      ['to', 'be', 'or', 'not', 'to', 'be'].map((value) => ({ value })),
    );
    const program = join(import.meta.dirname, 'faust/count_words.py');
    const lines = start(context, 'python3', [program, servers, 'faust'], { PYTHONPATH });
    await untilCommitted('faust', 6);
    await eventually(() => expect(lines()).toEqual(['to=1', 'be=1', 'or=1', 'not=1', 'to=2', 'be=2']));
    await expectSent('^faust', ['CreateTopics', 1]);
  });

  it.skipIf(lacks('Burrow'))("Burrow works out a group's lag", async (context) => {
    await cluster.produce(
      'watched',
      VALUES.map((value) => ({ value })),
    );
    const commit = () =>
      askCoordinator(admin, 'watched', OffsetCommitApi, {
        groupId: 'watched',
        topics: [{ name: 'watched', partitions: [{ partitionIndex: 0, committedOffset: 3 }] }],
      });
    await commit();
    const address = `${LOOPBACK}:${await freePortRange(1)}`;
    const connection = `class-name="kafka"\nclient-profile="old"\nservers=${JSON.stringify(cluster.bootstrapServers)}`;
    const sections = {
      zookeeper: `servers=["${cluster.zookeeper.connectString}"]`,
      'client-profile.old': 'client-id="burrow"\nkafka-version="2.0.0"',
      'cluster.local': `${connection}\noffset-refresh=1`,
      'consumer.local': `${connection}\ncluster="local"`,
      'httpserver.default': `address="${address}"`,
    };
    writeFile(
      'burrow.toml',
      Object.entries(sections)
        .map(([name, text]) => `[${name}]\n${text}\n`)
        .join(''),
    );
    start(context, 'Burrow', ['--config-dir', directory]);
    await eventually(async () => {
      const response = await fetch(`http://${address}/v3/kafka/local/consumer/watched/lag`);
      // It passes over a commit that it reads before it knows the partition's end.
      await commit();
      expect((await response.json()).status).toMatchObject({ totallag: VALUES.length - 3 });
    }, WAIT_MS);
    await expectSent('^burrow$', ['ListOffsets', 0]);
  });

  it.skipIf(lacks('java'))(
    'Kafka Connect, distributed, runs a source, a sink and MirrorMaker 2',
    async (context) => {
      const artifacts = ['connect-runtime', 'connect-file', 'connect-mirror'];
      const launcher = await compileProgram(TETHERED, ZOOKEEPER_KAFKA, artifacts);
      const url = `http://${LOOPBACK}:${await freePortRange(1)}`;
      const worker = {
        'bootstrap.servers': servers,
        'group.id': 'connect',
        listeners: url,
        'plugin.discovery': 'service_load',
        'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
        'value.converter': 'org.apache.kafka.connect.storage.StringConverter',
        'config.storage.topic': 'connect-configs',
        'offset.storage.topic': 'connect-offsets',
        'status.storage.topic': 'connect-status',
        'offset.flush.interval.ms': 500,
      };
      const properties = writeFile(
        'worker.properties',
        Object.entries(worker)
          .map(([key, value]) => `${key}=${value}\n`)
          .join(''),
      );
      start(
        context,
        'java',
        javaArguments(launcher, ['org.apache.kafka.connect.cli.ConnectDistributed', properties]),
      );

      const output = writeFile('output.txt', '');
      const connectors = {
        source: {
          'connector.class': 'FileStreamSource',
          topic: 'lines',
          file: writeFile('input.txt', `${VALUES.join('\n')}\n`),
        },
        sink: { 'connector.class': 'FileStreamSink', topics: 'lines', file: output },
        mirror: {
          'connector.class': 'MirrorSourceConnector',
          'source.cluster.alias': 'here',
          'source.cluster.bootstrap.servers': servers,
          'target.cluster.bootstrap.servers': servers,
          topics: 'mirrored',
          'sync.topic.acls.enabled': 'false',
          'refresh.topics.interval.seconds': '1',
          'sync.topic.configs.interval.seconds': '1',
        },
      };
      const topic = (resourceName: string) => ({ resourceType: ConfigResourceType.TOPIC, resourceName });
      const configure = (configs: Record<string, string>) =>
        admin.sendToAny(IncrementalAlterConfigsApi, {
          resources: [
            {
              ...topic('mirrored'),
              configs: Object.entries(configs).map(([name, value]) => ({ name, value })),
            },
          ],
        });
      const untilMirrored = (configs: Record<string, string>) =>
        eventually(async () => {
          const { results } = await admin.sendToAny(DescribeConfigsApi, {
            resources: [topic('here.mirrored')],
          });
          const own = results[0].configs.filter(
            ({ configSource }) => configSource === ConfigSource.DYNAMIC_TOPIC_CONFIG,
          );
          expect(Object.fromEntries(own.map(({ name, value }) => [name, value]))).toMatchObject(configs);
        }, WAIT_MS);
      const atCreation = {
        'retention.ms': '60000',
        'local.retention.ms': '-2',
        'message.format.version': '2.8',
      };
      await configure(atCreation);

      for (const [name, config] of Object.entries(connectors)) {
        await eventually(async () => {
          const request = {
            method: 'PUT',
            headers: { 'content-type': 'application/json' },
            body: JSON.stringify(config),
          };
          const response = await fetch(`${url}/connectors/${name}/config`, request);
          expect(response.ok, await response.text()).toBe(true);
        }, WAIT_MS);
      }
      await untilCommitted('lines', VALUES.length, 'connect-sink');
      expect(readFileSync(output, 'utf8').trim().split('\n')).toEqual(VALUES);
      expect(await describeGroup(admin, 'connect')).toMatchObject({ protocolType: 'connect' });

      await untilMirrored(atCreation);
      const later = { 'retention.ms': '70000', 'compression.zstd.level': '9', preallocate: 'true' };
      await configure(later);
      await untilMirrored({ ...atCreation, ...later });
    },
  );
});
