import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeFile } from 'node:fs/promises';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { SigningKey, startIdentityProvider, unsignedToken } from '../../support/identity-provider.ts';
import { useCommandLine } from '../admin-cli/support.ts';

const provider = await startIdentityProvider([new SigningKey('first')]);
afterAll(() => provider.close());

const odradek = useCommandLine({
  brokers: 1,
  topics: [{ name: 'orders' }, { name: 'metered' }],
  sasl: { oauth: provider.oauth },
  overrides: {
    'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
    'super.users': 'User:alice;User:carol;User:dave',
    'auto.create.topics.enable': true,
    'connection.failed.authentication.delay.ms': 1,
    'quota.window.num': 2,
  },
});
const asAdmin = (line: string) => `${line} --command-config ${odradek.cluster().security.configFiles.admin}`;

function kafkaWith(token: () => string, options = {}) {
  return new Kafka({
    ...odradek.cluster().clientSettings().kafkajs,
    sasl: { mechanism: 'oauthbearer', oauthBearerProvider: async () => ({ value: token() }) },
    logLevel: logLevel.NOTHING,
    connectionTimeout: 30_000,
    ...options,
  });
}

async function producerWith(token: () => string, options = {}) {
  const producer = kafkaWith(token, options).producer({ createPartitioner: Partitioners.DefaultPartitioner });
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  return (topic = 'orders', value = 'a') => producer.send({ topic, messages: [{ value }] });
}

/** The sum of the series that match. */
async function metric(pattern: string) {
  const { brokers, security } = odradek.cluster();
  const [, token] = /^http\.token=(.+)$/m.exec(readFileSync(security.configFiles.admin, 'utf8'));
  const page = await fetch(`http://${brokers[0].httpAddress}/metrics`, {
    headers: { authorization: `Bearer ${token}` },
  });
  const lines = (await page.text()).matchAll(new RegExp(`^\\w*${pattern}.* (\\S+)$`, 'gm'));
  return [...lines].reduce((sum, [, value]) => sum + Number(value), 0);
}

test("kafkajs logs in as a token's subject, also under a key that is new, and not with a bad token", async () => {
  const write = async (token: string) => (await producerWith(() => token, { retry: { retries: 0 } }))();
  await write(provider.keys[0].token());
  await expect(write(provider.keys[0].token({ sub: 'bob' }))).rejects.toThrow('Not authorized');
  provider.keys.unshift(new SigningKey('second'));
  await write(provider.keys[0].token());

  const unsigned = unsignedToken({ sub: 'alice', exp: Date.now() / 1000 + 3600 });
  for (const token of [unsigned, provider.keys[0].token({ aud: 'billing' })])
    await expect(write(token)).rejects.toThrow(/connection/i);
  await eventually(() => {
    const log = readFileSync(odradek.cluster().brokers[0].logFile, 'utf8');
    expect(log).toMatch(/the token is refused: .*aud/);
    expect(log).not.toContain(unsigned);
  });
});

test('kafkajs renews a session on its connection before the token expires', async () => {
  const write = await producerWith(() => provider.keys[0].token(), { reauthenticationThreshold: 3_600_000 });
  await write();
  expect(await metric('successful_reauthentication_total')).toBeGreaterThan(0);
});

test('the command line takes a token from a file, and tells why one is refused', async () => {
  const file = join(odradek.cluster().dataDirectory, 'token');
  const settings = {
    ...odradek.cluster().clientSettings().java,
    'sasl.oauthbearer.token.endpoint.url': pathToFileURL(file),
  };
  odradek.writeFile(
    'token.properties',
    Object.entries(settings)
      .map((pair) => `${pair.join('=')}\n`)
      .join(''),
  );
  const list = 'topics --list --command-config token.properties';
  await writeFile(file, `${provider.keys[0].token()}\r\n`);
  expect(await odradek.output(list)).toContain('orders');
  await writeFile(file, provider.keys[0].token({ exp: 1 }));
  await odradek.fail(list, 1, 'invalid_token');
});

test("a user's quotas slow kafkajs down and lose it nothing, and outlast a restart", async () => {
  await odradek.succeed(
    asAdmin('quotas --alter --user carol --set producer_byte_rate=100000 --set consumer_byte_rate=100000'),
  );
  const token = () => provider.keys[0].token({ sub: 'carol' });
  const values = ['a', 'b', 'c'].map((letter) => letter.repeat(letter === 'a' ? 250_000 : 1000));
  const write = await producerWith(token);
  const startedAtMs = performance.now();
  for (const value of values) await write('metered', value);
  // The first is 1.5 s over one window's worth.
  expect(performance.now() - startedAtMs).toBeGreaterThan(1400);

  const consumer = kafkaWith(token).consumer({ groupId: 'metered', maxWaitTimeInMs: 50 });
  const read = [];
  await consumer.connect();
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic: 'metered', fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void read.push(String(message.value)) });
  await eventually(() => expect(read.length).toBe(values.length));
  await consumer.disconnect();
  expect(read).toEqual(values);
  for (const quota of ['producer', 'consumer'])
    expect(await metric(`throttle_time_ms_total{quota="${quota}_byte_rate",user="carol"`)).toBeGreaterThan(
      1400,
    );

  const [broker] = odradek.cluster().brokers;
  await broker.kill();
  await broker.start();
  await odradek.succeed(asAdmin('quotas --alter --user carol --delete producer_byte_rate'));
  expect(await odradek.json(asAdmin('quotas --describe'))).toEqual([
    { entity: [{ entityType: 'user', entityName: 'carol' }], quota: 'consumer_byte_rate', value: 100_000 },
  ]);
  await odradek.fail(
    asAdmin('quotas --alter --default-ip --set producer_byte_rate=1'),
    1,
    'this entity takes connection_creation_rate',
  );
});

test('a topic that is created on first use is charged as a mutation', async () => {
  await odradek.succeed(asAdmin('quotas --alter --user dave --set controller_mutation_rate=0.0001'));
  const write = await producerWith(() => provider.keys[0].token({ sub: 'dave' }), { retry: { retries: 0 } });
  await eventually(() => write('first-use'));
  await expect(write('second-use')).rejects.toMatchObject({
    message: expect.stringContaining('does not host'),
  });
  expect(await metric('quota_used{quota="controller_mutation_rate",user="dave"')).toBe(1);
  expect(await odradek.output(asAdmin('topics --list'))).not.toContain('second-use');
  await write('first-use');
});

// It comes last, since no command can count on a connection afterwards.
test('an address over its connection rate is hung up on, and keeps the connections that it has', async () => {
  const write = await producerWith(() => provider.keys[0].token(), { retry: { retries: 0 } });
  await write();
  await odradek.succeed(asAdmin('quotas --alter --default-ip --set connection_creation_rate=1'));
  const [{ address, logFile }] = odradek.cluster().brokers;
  const { hostname, port } = new URL(`tcp://${address}`);
  const sockets = Array.from({ length: 20 }, () =>
    connect(Number(port), hostname)
      .on('error', () => undefined)
      .resume(),
  );
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  await eventually(() => {
    expect(sockets.some(({ closed }) => closed)).toBe(true);
    expect(readFileSync(logFile, 'utf8')).toContain('its address is over its quota');
  });
  await write();
});
