import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { KafkaClient } from '@odradek/client';
import { type Cluster, createAuthority, issueCertificate } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom, silentLogger } from '@odradek/platform';
import { defineMethod, dial } from '@odradek/rpc';
import { encodeEnvelope } from '../../../packages/rpc/src/envelope.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom, logger: silentLogger };
const SECRET = 'known to the brokers';
/** As a broker is set halfway through turning TLS on: it can dial with TLS, but does not yet listen with it. */
const HALFWAY = {
  listeners: 'SSL://127.0.0.1:0,PLAINTEXT://127.0.0.1:0',
  'inter.broker.listener.name': 'PLAINTEXT',
};

let cluster: Cluster;
let ca: string;

beforeAll(async () => {
  cluster = await startTestCluster({
    zookeeper: 'embedded',
    tls: true,
    brokers: [{}, {}, { overrides: HALFWAY }],
    topics: [{ name: 'orders', partitions: 3, configs: { 'min.insync.replicas': 3 } }],
    overrides: { 'cluster.secret': SECRET, 'ssl.client.auth': 'required' },
  });
  ca = readFileSync(cluster.security.certificates.caFile, 'utf8');
});

const stateOf = async (id: number) =>
  (await fetch(`http://${cluster.broker(id).httpAddress}/state/summary`)).json();
const logOf = (id: number) => readFileSync(cluster.broker(id).logFile, 'utf8');

function keyStoreOf(authority, subject): Record<string, string> {
  const { key, certificate } = issueCertificate(authority, { commonName: 'broker', ...subject });
  const path = join(cluster.dataDirectory, 'other.pem');
  writeFileSync(path, key + certificate);
  return { 'ssl.keystore.location': path };
}

it('replicates both ways between brokers that listen with TLS and one that does not yet', async () => {
  const { brokers } = (await stateOf(1)).metadataCache;
  const usesTls = brokers.map((it) => [it.id, it.controlEndpoint.usesTls, it.replicationEndpoint.usesTls]);
  expect(usesTls.sort()).toEqual([
    [1, true, true],
    [2, true, true],
    [3, undefined, undefined],
  ]);
  const client = new KafkaClient(platform, { ...cluster, tls: cluster.clientSettings().kafkajs.ssl });
  try {
    for (const partition of [0, 1, 2])
      await client.produce('orders', partition, [{ value: Buffer.alloc(300_000) }]);
  } finally {
    client.close();
  }
});

describe.for([
  [1, 'controlEndpoint', 'UpdateMetadata'],
  [1, 'replicationEndpoint', 'OpenFetchSession'],
  [3, 'controlEndpoint', 'UpdateMetadata'],
  [3, 'replicationEndpoint', 'OpenFetchSession'],
] as const)("broker %i's %s", ([brokerId, endpoint, method]) => {
  async function find() {
    const { clusterId, metadataCache } = await stateOf(brokerId);
    const address = metadataCache.brokers.find(({ id }) => id === brokerId)[endpoint];
    const tls = cluster.clientSettings().kafkajs.ssl;
    const credentials = { clusterId, brokerId: 9, incarnationId: 'test', clusterSecret: SECRET, tls };
    const dialWith = (changes) =>
      dial(platform, { address, brokerId, timeoutMs: 20_000, credentials: { ...credentials, ...changes } });
    return { address, tls, dialWith };
  }

  it('serves only a peer that proves the secret', async () => {
    const { dialWith } = await find();
    await expect(dialWith({ clusterSecret: 'guess' })).rejects.toThrow('different cluster secrets');
    const connection = await dialWith({});
    await expect(connection.request(defineMethod('Unknown'), null, 20_000)).rejects.toThrow('Unknown');
    connection.close();
  });

  it.for([0, 1])(`answers no ${method} that comes after %i messages of the handshake`, async (count) => {
    const { address, tls } = await find();
    const socket = new WebSocket(`${address.usesTls ? 'wss' : 'ws'}://${address.host}:${address.port}`, tls);
    const received: Buffer[] = [];
    socket.on('message', (message: Buffer) => received.push(message));
    await once(socket, 'open');
    if (count > 0) socket.send(JSON.stringify({ minVersion: 3, maxVersion: 3, nonce: 'nonce' }));
    socket.send(Buffer.concat(encodeEnvelope({ kind: 'request', id: 1, method, body: {} })));
    await once(socket, 'close');
    expect(received.map((message) => Object.keys(JSON.parse(String(message))))).toEqual([
      ['minVersion', 'maxVersion', 'nonce'],
    ]);
  });

  it.runIf(brokerId === 1)('takes nothing but TLS, with certificates that both sides trust', async () => {
    const { address, tls, dialWith } = await find();
    const stranger = createAuthority('Stranger');
    const { key, certificate: cert } = issueCertificate(stranger, { commonName: 'stranger' });
    await expect(nodeNetwork.webSocket.connect(address, 20_000)).rejects.toMatchObject({
      name: 'NetworkError',
    });
    await expect(dialWith({ tls: undefined })).rejects.toThrow('Broker 1 takes only TLS');
    await expect(dialWith({ tls: { ...tls, ca: stranger.certificate } })).rejects.toMatchObject({
      code: 'ETLS',
    });
    await expect(dialWith({ tls: { ca, key, cert } })).rejects.toThrow(
      "does not trust this broker's certificate",
    );
  });
});

it.for([
  ['names another host', { hosts: ['elsewhere.example'] }, /altnames|is not in the cert/],
  ['has expired', { hosts: ['127.0.0.1'], notAfter: new Date('2020-01-01') }, /expired/],
])('does not let a broker register whose certificate %s', async ([, subject, reason]) => {
  const key = readFileSync(join(cluster.dataDirectory, 'security/authority.pem'), 'utf8');
  const overrides = keyStoreOf({ key, certificate: ca }, subject);
  const { version } = (await stateOf(1)).metadataCache;
  const message = await cluster.addBroker({ overrides }).then(String, String);
  expect(message).toContain('Other brokers could not verify this one');
  expect(message).toMatch(reason);
  expect((await stateOf(1)).metadataCache.version).toBe(version);
});

it('says why a broker of another authority is out of reach, and evicts nobody for it', async () => {
  const controller = await cluster.controller();
  const before = (await stateOf(1)).metadataCache;
  const stranger = createAuthority('Stranger');
  const caFile = join(cluster.dataDirectory, 'other.crt');
  writeFileSync(caFile, stranger.certificate);
  const overrides = { ...keyStoreOf(stranger, { hosts: ['127.0.0.1'] }), 'ssl.truststore.location': caFile };
  const joining = cluster.addBroker({ overrides }).catch(String);

  await eventually(() =>
    expect(logOf(controller.id)).toMatch(/Cannot reach broker 4 at .* TLS failed: .*certificate/),
  );
  // A restart takes longer than any verdict on a peer does.
  const bystander = cluster.broker(controller.id === 2 ? 1 : 2);
  await bystander.stop();
  await bystander.start();
  const after = (await stateOf(controller.id)).metadataCache;
  expect([after.controllerEpoch, after.brokers.length]).toEqual([before.controllerEpoch, 4]);
  expect(logOf(4).match(/Registered as broker 4/g)).toHaveLength(1);
  await cluster.broker(4).kill();
  expect(await joining).toContain('did not start');
});
