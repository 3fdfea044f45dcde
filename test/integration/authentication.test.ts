import { readFileSync } from 'node:fs';
import { Kafka, type KafkaConfig, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { Connection, KafkaClient, type KafkaClientOptions } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import {
  AlterUserScramCredentialsApi,
  ConfigResourceType,
  DescribeConfigsApi,
  ErrorCode,
  FetchApi,
  MetadataApi,
} from '@odradek/protocol';
import { eventually } from '../support/eventually.ts';
import { kcat } from '../support/kcat.ts';
import { lacks } from '../support/requirements.ts';
import { identityOf, tlsFile, tlsText } from '../support/tls-fixtures.ts';
import { useCommandLine } from './admin-cli/support.ts';

const PROTOCOLS = {
  PLAINTEXT: 'PLAINTEXT',
  MUTUAL: 'SSL',
  SASL_PLAINTEXT: 'SASL_PLAINTEXT',
  SASL_SSL: 'SASL_SSL',
  BRIEF: 'SASL_PLAINTEXT',
};
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
const JAAS = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="alice-secret";';
const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
const ca = tlsText('ca.pem');
const alice = { username: 'alice', password: 'alice-secret' };

const odradek = useCommandLine({
  brokers: 2,
  overrides: {
    listeners: Object.keys(PROTOCOLS)
      .map((name) => `${name}://localhost:0`)
      .join(),
    'listener.security.protocol.map': Object.entries(PROTOCOLS)
      .map((pair) => pair.join(':'))
      .join(),
    'ssl.keystore.location': tlsFile('keytool.p12'),
    'ssl.keystore.password': 'store-secret',
    'listener.name.mutual.ssl.client.auth': 'required',
    'listener.name.mutual.ssl.truststore.certificates': ca,
    'ssl.principal.mapping.rules': 'RULE:^.*CN=([^,]+).*$/$1/L',
    'sasl.enabled.mechanisms': MECHANISMS.join(),
    'listener.name.sasl_plaintext.plain.sasl.jaas.config': JAAS,
    'listener.name.sasl_ssl.plain.sasl.jaas.config': JAAS,
    // kafkajs renews a session that has less than 10 s left.
    'listener.name.sasl_ssl.scram-sha-512.connections.max.reauth.ms': 9999,
    'listener.name.brief.connections.max.reauth.ms': 200,
    'listener.name.brief.sasl.enabled.mechanisms': 'SCRAM-SHA-512',
    'sasl.scram.initial.users': 'user_alice="alice-secret"',
    'connection.failed.authentication.delay.ms': 1,
    'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
    'http.token': 'http-secret',
    'super.users': 'User:ANONYMOUS',
  },
});

/** Each broker's znode, by id. */
const registrations = new Map();
const addressOf = (listener: string, id = 1): string =>
  registrations
    .get(id)
    .endpoints.find((endpoint) => endpoint.startsWith(`${listener}:`))
    .split('://')[1];

beforeAll(async () => {
  await Promise.all([
    ...[1, 2].map(async (id) =>
      registrations.set(id, JSON.parse(await odradek.output(`zk get /brokers/ids/${id}`))),
    ),
    odradek.succeed('topics --create --topic of-alice'),
    odradek.succeed('topics --create --topic of-others'),
    odradek.succeed('acls --add --allow-principal User:alice --operation All --topic of-alice'),
  ]);
});

function clientOf(address: string, options: Partial<KafkaClientOptions>) {
  const client = new KafkaClient(platform, { bootstrapServers: [address], ...options });
  onTestFinished(() => client.close());
  return client;
}

/** Only User:alice sees her topic and no other. */
const topicsSeenBy = async (client: KafkaClient) => (await client.metadata()).topics.map(({ name }) => name);

async function metric(name: string, listener: string, id = 1): Promise<number> {
  const text = await (await fetch(`http://${odradek.cluster().broker(id).httpAddress}/metrics`)).text();
  return Number(new RegExp(`_${name}\\{listener="${listener}"\\} (\\d+)`).exec(text)?.[1]);
}

test("a broker's znode names each listener's protocol", () => {
  expect(registrations.get(1).listener_security_protocol_map).toEqual(PROTOCOLS);
});

test.each<[string, Partial<KafkaConfig>]>([
  ['MUTUAL', { ssl: { ca, ...identityOf('alice') } }],
  ['SASL_PLAINTEXT', { sasl: { mechanism: 'scram-sha-256', ...alice } }],
  ['SASL_SSL', { ssl: { ca }, sasl: { mechanism: 'plain', ...alice } }],
])('kafkajs is User:alice on %s (%#)', async (listener, config) => {
  const kafka = new Kafka({ brokers: [addressOf(listener)], logLevel: logLevel.NOTHING, ...config });
  const [admin, producer] = [
    kafka.admin(),
    kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner }),
  ];
  onTestFinished(async () => void (await Promise.all([admin.disconnect(), producer.disconnect()])));
  await Promise.all([admin.connect(), producer.connect()]);
  expect(await admin.listTopics()).toEqual(['of-alice']);
  const sent = await producer.send({ topic: 'of-alice', messages: [{ value: listener }] });
  expect(sent).toMatchObject([{ errorCode: ErrorCode.NONE }]);
});

const login = (mechanism: string) => [
  `sasl.mechanism=${mechanism}`,
  'sasl.username=alice',
  'sasl.password=alice-secret',
];

test.skipIf(lacks('kcat')).each([
  [
    'MUTUAL',
    [`ssl.key.location=${tlsFile('alice-key.pem')}`, `ssl.certificate.location=${tlsFile('alice.pem')}`],
  ],
  ['SASL_PLAINTEXT', login('SCRAM-SHA-512')],
  ['SASL_SSL', login('SCRAM-SHA-256')],
  // Without ApiVersions it falls back on SaslHandshake 0, and bare tokens.
  [
    'SASL_PLAINTEXT',
    [...login('SCRAM-SHA-256'), 'api.version.request=false', 'broker.version.fallback=0.10.0'],
  ],
  ['SASL_PLAINTEXT', login('PLAIN')],
])('kcat is User:alice on %s (%#)', async (listener, settings) => {
  const all = [
    `security.protocol=${PROTOCOLS[listener]}`,
    `ssl.ca.location=${tlsFile('ca.pem')}`,
    ...settings,
  ];
  const { stdout } = await kcat([addressOf(listener)], ['-L', '-J', ...all.flatMap((it) => ['-X', it])]);
  expect(JSON.parse(stdout).topics.map(({ topic }) => topic)).toEqual(['of-alice']);
});

test('a client that lacks what a listener wants is told what, and is counted', async () => {
  const sasl = { mechanism: 'PLAIN', username: 'alice', password: 'wrong-secret' } as const;
  const refusals: [string, Partial<KafkaClientOptions>, RegExp][] = [
    ['SASL_PLAINTEXT', { sasl }, /SASL_AUTHENTICATION_FAILED: .*Invalid username or password/],
    ['SASL_PLAINTEXT', {}, /does it want SASL/],
    ['SASL_SSL', { sasl }, /does it want TLS/],
    ['SASL_SSL', { sasl, tls: { ca: tlsText('stranger.pem') } }, /TLS handshake with .* failed: self.signed/],
    ['MUTUAL', { tls: { ca } }, /client certificate/],
    ['MUTUAL', { tls: { ca, ...identityOf('stranger') } }, /client certificate/],
    ['PLAINTEXT', { sasl }, /offers no SASL/],
  ];
  for (const [listener, options, message] of refusals)
    await expect(clientOf(addressOf(listener), options).metadata()).rejects.toThrow(message);
  expect(await metric('failed_authentication_total', 'SASL_PLAINTEXT')).toBe(2);
  await eventually(async () => expect(await metric('failed_authentication_total', 'MUTUAL')).toBe(2));
});

test('kafkajs renews its session on the same connection', async () => {
  const sasl = { mechanism: 'scram-sha-512', ...alice } as const;
  const admin = new Kafka({
    brokers: [addressOf('SASL_SSL')],
    logLevel: logLevel.NOTHING,
    ssl: { ca },
    sasl,
  }).admin();
  onTestFinished(() => admin.disconnect());
  await admin.connect();
  expect(await admin.listTopics()).toEqual(['of-alice']);
  expect(await metric('successful_reauthentication_total', 'SASL_SSL')).toBeGreaterThan(0);
});

test("this project's client logs in anew before its session ends", async () => {
  const client = clientOf(addressOf('BRIEF', 2), {
    sasl: { mechanism: 'SCRAM-SHA-512', ...alice },
  });
  const first = await client.retry(() => client.connectionTo(2));
  await eventually(() => expect(first.isOpen).toBe(false));
  expect(await client.retry(() => topicsSeenBy(client))).toEqual(['of-alice']);
});

test('odradek users sets, changes and deletes a user on every broker at once', async () => {
  const username = '../b=ö,b';
  const logIn = (id: number, password: string) =>
    topicsSeenBy(
      clientOf(addressOf('SASL_PLAINTEXT', id), { sasl: { mechanism: 'SCRAM-SHA-512', username, password } }),
    );

  await odradek.fail(`users --set --user ${username}`, 1, 'ends with a space', 'first-secret \r\n');
  await odradek.succeed(`users --set --user ${username} --iterations 8192`, 'first-secret\r\n');
  expect(await Promise.all([logIn(1, 'first-secret'), logIn(2, 'first-secret')])).toEqual([[], []]);
  expect(await odradek.json('zk ls /config/users')).toEqual(['..%2Fb%3D%C3%B6%2Cb', 'alice']);

  await odradek.succeed(`users --set --user ${username} --mechanism SCRAM-SHA-512`, 'second-secret');
  await expect(logIn(2, 'first-secret')).rejects.toThrow('invalid credentials');
  expect(await logIn(2, 'second-secret')).toEqual([]);
  expect(await odradek.json(`users --list --user ${username}`)).toEqual([
    { user: username, mechanism: 'SCRAM-SHA-256', iterations: 8192 },
    { user: username, mechanism: 'SCRAM-SHA-512', iterations: 4096 },
  ]);

  await odradek.succeed(`users --delete --user ${username}`);
  await expect(logIn(2, 'second-secret')).rejects.toThrow('invalid credentials');
  await odradek.fail(`users --delete --user ${username}`, 1, 'RESOURCE_NOT_FOUND');
});

test('a deleted user loses its connections, and nobody else does', async () => {
  await odradek.succeed('users --set --user leaver', 'first-secret');
  await odradek.succeed(
    'acls --add --allow-principal User:leaver --operation All --cluster --topic of-others',
  );
  const open = async (id: number, mechanism, login = { username: 'leaver', password: 'first-secret' }) => {
    const address = parseAddress(addressOf('SASL_PLAINTEXT', id));
    const connection = await Connection.open(platform, address, { sasl: { mechanism, ...login } });
    onTestFinished(() => connection.close());
    return connection;
  };
  const ask = (connection: Connection) => connection.send(MetadataApi, { topics: [{ name: 'of-others' }] });
  const [own, other] = [await open(1, 'SCRAM-SHA-256'), await open(2, 'SCRAM-SHA-256')];
  const kept = [
    await open(2, 'SCRAM-SHA-512'),
    await open(2, 'SCRAM-SHA-256', alice),
    await open(2, 'PLAIN', alice),
  ];

  await odradek.succeed('users --set --user leaver', 'first-secret');
  const { topics } = await ask(other);
  const reader = await open(topics[0].partitions[0].leaderId, 'SCRAM-SHA-256');
  const fetching = reader
    .send(FetchApi, {
      maxWaitMs: 20_000,
      minBytes: 1,
      topics: [
        {
          topic: 'of-others',
          topicId: topics[0].topicId,
          partitions: [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 1000 }],
        },
      ],
    })
    .catch((error) => error.message);

  const deletions = [{ name: 'leaver', mechanism: 1 }];
  const { results } = await own.send(AlterUserScramCredentialsApi, { deletions, upsertions: [] });
  expect(results).toMatchObject([{ errorCode: ErrorCode.NONE }]);
  for (const connection of [own, other]) await expect(ask(connection)).rejects.toThrow();
  expect(await fetching).toMatch(/closed/);
  await Promise.all(kept.map(ask));
});

test('no log, route or DescribeConfigs answer has a secret', async () => {
  const { config } = JSON.parse(await odradek.output('zk get /config/users/alice'));
  const keys = [...config['SCRAM-SHA-256'].matchAll(/(?:salt|_key)=([^,]+)/g)].map((match) => match[1]);
  expect(keys).toHaveLength(3);

  const client = clientOf(addressOf('PLAINTEXT'), {});
  for (const { id, httpAddress, logFile } of odradek.cluster().brokers) {
    const resources = [
      { resourceType: ConfigResourceType.BROKER, resourceName: String(id), configurationKeys: null },
    ];
    const configs = JSON.stringify(
      await client.send(id, DescribeConfigsApi, { resources, includeSynonyms: true }),
    );
    expect(configs).toContain('keytool.p12');
    const routes = ['state', 'state/summary', 'metrics'].map(async (path) =>
      (
        await fetch(`http://${httpAddress}/${path}`, { headers: { authorization: 'Bearer http-secret' } })
      ).text(),
    );
    const everything = [configs, readFileSync(logFile, 'utf8'), ...(await Promise.all(routes))].join();
    for (const secret of ['-secret', 'PRIVATE KEY', 'LoginModule', ...keys])
      expect(everything).not.toContain(secret);
  }
});
