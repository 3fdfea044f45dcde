import { readFileSync } from 'node:fs';
import type { ClientSettings, Cluster, ClusterOptions } from '@odradek/cluster';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startClusterAtDefaults } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { lacks } from '../../support/requirements.ts';
import { type Client, CLIENTS, type DriverArguments, isChosen } from './clients.ts';
import { DriverProcess } from './driver-process.ts';

const INSTALL_TIMEOUT_MS = 900_000;
const PASSWORD = 'alice-secret';
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const sasl = { users: { alice: PASSWORD } };

interface Listener {
  readonly options: ClusterOptions;
  /** Each way to connect, by name. */
  readonly ways: (cluster: Cluster) => Record<string, ClientSettings>;
}

const eachMechanism = (cluster: Cluster) =>
  Object.fromEntries(MECHANISMS.map((mechanism) => [mechanism, cluster.clientSettings({ mechanism })]));

function withCertificate(cluster: Cluster): ClientSettings {
  const { java, librdkafka, kafkajs } = cluster.clientSettings();
  const { clientKeystoreFile, clientCertificateFile, clientKeyFile } = cluster.security.certificates;
  const [cert, key] = [clientCertificateFile, clientKeyFile].map((file) => readFileSync(file, 'utf8'));
  return {
    java: { ...java, 'ssl.keystore.type': 'PEM', 'ssl.keystore.location': clientKeystoreFile },
    librdkafka: {
      ...librdkafka,
      'ssl.certificate.location': clientCertificateFile,
      'ssl.key.location': clientKeyFile,
    },
    kafkajs: { ...kafkajs, ssl: { ...kafkajs.ssl, cert, key } as typeof kafkajs.ssl },
  };
}

const LISTENERS: Record<string, Listener> = {
  SSL: { options: { tls: true }, ways: (cluster) => ({ anonymous: cluster.clientSettings() }) },
  'SSL that requires a client certificate': {
    options: { tls: true, overrides: { 'ssl.client.auth': 'required' } },
    ways: (cluster) => ({ certificate: withCertificate(cluster) }),
  },
  SASL_PLAINTEXT: { options: { sasl }, ways: eachMechanism },
  SASL_SSL: { options: { tls: true, sasl }, ways: eachMechanism },
};

const clients = CLIENTS.filter((client) => isChosen(client) && !lacks(...client.needs));

describe.skipIf(clients.length === 0).each(Object.entries(LISTENERS))('%s', (name, { options, ways }) => {
  let cluster: Cluster;

  beforeAll(async () => {
    for (const client of clients) await client.install?.();
    const topics = clients.map((client) => ({ name: client.name, partitions: 1 }));
    cluster = await startClusterAtDefaults({ ...options, brokers: 1, topics, zookeeper: 'embedded' });
  }, INSTALL_TIMEOUT_MS);
  afterAll(() => cluster?.close());

  async function start(client: Client, command: DriverArguments[0], last: string, settings: ClientSettings) {
    const args: DriverArguments = [command, cluster.bootstrapServers.join(), client.name, last];
    const driver = await DriverProcess.start(client, args, settings);
    onTestFinished(({ task }) => {
      driver.kill();
      if (task.result?.state === 'fail') console.error(driver.log.slice(-2000));
    });
    return driver;
  }

  it.for(clients)('$name writes in each way that it can connect, and reads in a group', async (client) => {
    const all = Object.entries(ways(cluster));
    const consumer = await start(client, 'consume', client.name, all.at(-1)[1]);
    await Promise.all(
      all.map(async ([way, settings]) =>
        (await start(client, 'produce', 'none', settings)).finish(`by:${way}\n`),
      ),
    );
    await eventually(() => expect(consumer.lines.toSorted()).toEqual(all.map(([way]) => `by:${way}`)));
  });

  if (name !== 'SASL_SSL') return;
  it.for(clients)('$name reports a wrong password', async (client) => {
    const attempts = MECHANISMS.slice(0, 2).map(async (mechanism) => {
      const wrong = JSON.stringify(cluster.clientSettings({ mechanism })).replaceAll(PASSWORD, 'wrong');
      const producer = await start(client, 'produce', 'none', JSON.parse(wrong));
      producer.endInput('by:stranger\n');
      await eventually(() => expect(producer.log).toMatch(/authentication.?failed/i));
      expect(producer.exit).not.toBe(0);
    });
    await Promise.all(attempts);
  });
});
