// Each client is run by a driver, which uses it as its own documentation shows. Records are lines of `key:value`.
//
//   produce SERVERS TOPIC CODEC   writes the records of standard input, and ends once they are acknowledged
//   consume SERVERS TOPIC GROUP   prints records until standard input ends, then leaves the group
//   transform SERVERS TOPIC NAME  until standard input ends, copies records in upper case, in transactions of which
//                                 it aborts some. NAME is the group, the transactional id and the topic written.
//   share SERVERS TOPIC GROUP     until standard input ends, reads as a share group. It rejects a key that ends in 3,
//                                 releases one that ends in 7 at first, and accepts the rest. It prints `got KEY COUNT`
//                                 for each delivery, and `settled KEY` once an acceptance or a rejection is confirmed.
//   hoard SERVERS TOPIC GROUP     likewise, but it keeps the first records that it gets, and acknowledges nothing
//
// A last argument holds the settings for TLS, SASL and the group protocol, as JSON.
//
// A driver may work around its client only where Apache Kafka needs the same. ODRADEK_TEST_WORKAROUNDS=off must turn
// that off, so that a run against Kafka can show it.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { join } from 'node:path';
import zlib from 'node:zlib';
import type { ClientSettings } from '@odradek/cluster';
import type { Compression } from '@odradek/protocol';
import { compileProgram } from '../../../scripts/kafka/classpath.ts';
import { startJavaProgram } from '../../support/java.ts';
import { buildGoDriver, DRIVERS, installPlatformatic, installPythonPackages } from './install.ts';

export type DriverArguments = [
  command: 'produce' | 'consume' | 'transform' | 'share' | 'hoard',
  servers: string,
  topic: string,
  codecOrGroup: string,
];

export interface Client {
  readonly name: string;
  readonly needs: readonly string[];
  readonly codecs: readonly Compression[];
  /** Its consumer does not watch standard input, and stops on SIGTERM. */
  readonly stopsOnSignal?: boolean;
  /** It never looks for a new coordinator: it or its driver starts a new consumer, which is a new member. */
  readonly rejoinsAtFailover?: boolean;
  /** Its driver has the command `transform`. */
  readonly transforms?: boolean;
  /** Its driver has the commands `share` and `hoard`. */
  readonly shares?: boolean;
  /** Its consumers use KIP-848, not the classic protocol. */
  readonly usesConsumerProtocol?: boolean;
  install?(): Promise<unknown>;
  start(args: DriverArguments, settings?: ClientSettings): Promise<ChildProcessWithoutNullStreams>;
}

const ALL_CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
/** It takes zstd from node:zlib, where Node 20 has none. */
const PLATFORMATIC_CODECS = ALL_CODECS.filter((codec) => codec !== 'zstd' || 'zstdCompressSync' in zlib);
const JAVA_DRIVER = join(DRIVERS, 'java/JavaDriver.java');

const withSettings = (args: DriverArguments, settings = {}) => [...args, JSON.stringify(settings)];

const nodeClient = (
  name: string,
  codecs: readonly Compression[],
  install = async () => join(DRIVERS, 'node'),
): Client => ({
  name,
  needs: [],
  codecs,
  install,
  start: async (args, settings) =>
    spawn(
      process.execPath,
      [join(await install(), 'main.js'), name, ...withSettings(args, settings?.kafkajs)],
      {
        // Under Vitest's NODE_ENV=test, kafkajs has other defaults for its retries.
        env: { ...process.env, NODE_ENV: undefined },
      },
    ),
});

const pythonClient = (name: string): Client => ({
  name,
  needs: ['python3'],
  codecs: ALL_CODECS,
  install: installPythonPackages,
  async start(args, settings) {
    const env = { ...process.env, PYTHONPATH: await installPythonPackages() };
    return spawn(
      'python3',
      [join(DRIVERS, 'python/driver.py'), name, ...withSettings(args, settings?.librdkafka)],
      { env },
    );
  },
});

const goClient = (name: string): Client => ({
  name,
  needs: ['go'],
  codecs: ALL_CODECS,
  install: buildGoDriver,
  start: async (args, settings) =>
    spawn(await buildGoDriver(), [name, ...withSettings(args, settings?.librdkafka)]),
});

const kcatFlags = (settings?: ClientSettings) =>
  Object.entries(settings?.librdkafka ?? {}).flatMap(([key, value]) => ['-X', `${key}=${value}`]);

const kcatClient: Client = {
  name: 'kcat',
  needs: ['kcat'],
  codecs: ALL_CODECS,
  stopsOnSignal: true,
  async start([command, servers, topic, codecOrGroup], settings) {
    const args =
      command === 'produce'
        ? ['-P', '-t', topic, '-X', `compression.codec=${codecOrGroup}`]
        : ['-u', '-X', 'auto.offset.reset=earliest', '-G', codecOrGroup, topic];
    return spawn('kcat', ['-b', servers, '-K', ':', ...kcatFlags(settings), ...args]);
  },
};

const javaClient: Client = {
  name: 'java',
  needs: ['java'],
  transforms: true,
  shares: true,
  codecs: ALL_CODECS,
  install: () => compileProgram(JAVA_DRIVER),
  start: (args, settings) => startJavaProgram(JAVA_DRIVER, withSettings(args, settings?.java)),
};

export const CLIENTS: readonly Client[] = [
  { ...nodeClient('kafkajs', ['none', 'gzip']), rejoinsAtFailover: true, transforms: true },
  { ...nodeClient('platformatic', PLATFORMATIC_CODECS, installPlatformatic), rejoinsAtFailover: true },
  kcatClient,
  { ...pythonClient('confluent-kafka'), transforms: true },
  pythonClient('kafka-python'),
  javaClient,
  { ...goClient('franz-go'), transforms: true, shares: true },
  goClient('sarama'),
];

const CONSUMER_PROTOCOL = { 'group.protocol': 'consumer' };

/** Those that have KIP-848, with it switched on. */
export const CONSUMER_PROTOCOL_CLIENTS: readonly Client[] = CLIENTS.filter(({ name }) =>
  ['confluent-kafka', 'java', 'franz-go'].includes(name),
).map((client) => ({
  ...client,
  name: `${client.name}-848`,
  usesConsumerProtocol: true,
  start: (args, settings) =>
    client.start(
      args,
      args[0] === 'produce'
        ? settings
        : {
            ...settings,
            java: { ...settings?.java, ...CONSUMER_PROTOCOL },
            librdkafka: { ...settings?.librdkafka, ...CONSUMER_PROTOCOL },
          },
    ),
}));

/** Whether ODRADEK_TEST_CLIENTS, where it is set, names this client. */
export const isChosen = ({ name }: Client) =>
  process.env.ODRADEK_TEST_CLIENTS?.split(',').includes(name) ?? true;
