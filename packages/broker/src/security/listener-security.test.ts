import { once } from 'node:events';
import { connect } from 'node:tls';
import { nodeDisk, nodeNetwork, silentLogger, UserError } from '@odradek/platform';
import { expect, onTestFinished, test } from 'vitest';
import { tlsFile, tlsText } from '../../../../test/support/tls-fixtures.ts';
import { parsePropertiesFile } from '../config/sources.ts';
import { checkProperties } from '../config/static-config.ts';
import { parseInitialUsers } from './initial-users.ts';
import { loadListenerSecurity } from './listener-security.ts';

const KEYS = { 'ssl.keystore.location': tlsFile('openssl.p12'), 'ssl.keystore.password': 'store-secret' };
const TRUST = { 'ssl.truststore.location': tlsFile('ca.pem') };
const SCRAM = { 'sasl.enabled.mechanisms': 'SCRAM-SHA-256' };
const plain = (jaas: string) => ({
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.my.plain.sasl.jaas.config': jaas,
});

function load(protocol: string, changes: Record<string, string>) {
  const lines = [];
  const logger = { ...silentLogger, warn: (line) => lines.push(line), info: (line) => lines.push(line) };
  const properties = {
    'broker.id': '1',
    'zookeeper.connect': 'localhost:2181',
    listeners: 'MY://localhost:0',
    'listener.security.protocol.map': `MY:${protocol}`,
    ...changes,
  };
  const { listeners } = checkProperties(properties, logger);
  const security = loadListenerSecurity({ disk: nodeDisk, logger }, listeners.clients, properties).get('MY');
  return { ...security, log: lines.join('\n') };
}

test('a PLAINTEXT broker starts whatever its ssl and sasl keys say', () => {
  const { log, tls, sasl } = load('PLAINTEXT', {
    'ssl.keystore.location': '/missing.jks',
    'ssl.client.auth': 'sure',
    'sasl.enabled.mechanisms': 'GSSAPI',
    'connections.max.reauth.ms': 'soon',
    'principal.builder.class': 'my.Builder',
    'listener.name.my.plain.sasl.jaas.config': 'nonsense',
  });
  expect([tls, sasl]).toEqual([undefined, undefined]);
  expect(log).toMatch(/No listener with TLS or SASL uses these settings: ssl.keystore.location, /);
});

test("a listener's own key hides the common one, in any case of letters", () => {
  const own = { 'ssl.client.auth': 'none', 'listener.name.MY.ssl.client.auth': 'REQUIRED' };
  expect(load('SSL', { ...KEYS, ...TRUST, ...own })).toMatchObject({
    tls: { clientAuth: 'required' },
    log: '',
  });
  expect(load('SSL', { ...KEYS, 'listener.name.mine.ssl.client.auth': 'required' }).log).toMatch(
    /name.mine.ssl/,
  );
});

test('SASL_SSL asks for certificates only under its own prefix', () => {
  const clientAuthWith = (key) =>
    load('SASL_SSL', { ...KEYS, ...TRUST, ...SCRAM, [key]: 'required' }).tls.clientAuth;
  expect(clientAuthWith('ssl.client.auth')).toBe('none');
  expect(clientAuthWith('listener.name.my.ssl.client.auth')).toBe('required');
});

test("PLAIN's users are the user_ options, not the broker's own login", () => {
  const jaas =
    'org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="x" user_bob="y";';
  expect(load('SASL_PLAINTEXT', plain(jaas)).sasl.passwords).toEqual(new Map([['bob', 'y']]));
});

const OLD_SUITE = 'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384';
const NEW_SUITE = 'TLS_CHACHA20_POLY1305_SHA256';

test.each([
  [OLD_SUITE, [OLD_SUITE, 'refused']],
  [NEW_SUITE, ['refused', NEW_SUITE]],
  [`${OLD_SUITE},${NEW_SUITE}`, [OLD_SUITE, NEW_SUITE]],
])('with ssl.cipher.suites=%s, clients of TLS 1.2 and 1.3 get %j', async (suites, expected) => {
  const { tls } = load('SSL', { ...KEYS, 'ssl.cipher.suites': suites });
  const listener = await nodeNetwork.tcp.listen(
    { host: '127.0.0.1', port: 0 },
    (socket) => socket.start({ onData() {}, onClose() {} }),
    { tls },
  );
  onTestFinished(() => listener.close());
  const negotiate = (version) => {
    const client = connect({
      ...listener.address,
      servername: 'localhost',
      ca: tlsText('ca.pem'),
      minVersion: version,
      maxVersion: version,
    });
    return once(client, 'secureConnect')
      .then(
        () => client.getCipher().standardName,
        () => 'refused',
      )
      .finally(() => client.destroy());
  };
  expect(await Promise.all(['TLSv1.2', 'TLSv1.3'].map(negotiate))).toEqual(expected);
});

test.each([
  [
    'SSL',
    { ...KEYS, 'ssl.enabled.protocols': 'TLSv1.3', 'ssl.cipher.suites': OLD_SUITE },
    'no suite for TLSv1.3',
  ],
  ['SSL', { ...KEYS, 'ssl.trustmanager.algorithm': 'Spiffe' }, 'Java plug-ins'],
  ['SSL', { ...KEYS, 'security.providers': 'my.FipsCreator' }, 'Java plug-ins'],
  ['SSL', {}, 'TLS needs a key'],
  ['SSL', { ...KEYS, 'ssl.client.auth': 'true' }, 'one of none, requested, required'],
  ['SSL', { ...KEYS, 'ssl.client.auth': 'requested' }, 'needs ssl.truststore.location'],
  ['SSL', { ...KEYS, 'ssl.enabled.protocols': 'TLSv1.1' }, 'must have TLSv1.2 or TLSv1.3'],
  ['SSL', { ...KEYS, 'principal.builder.class': 'my.Builder' }, 'Java plug-ins'],
  ['SASL_PLAINTEXT', {}, 'set sasl.enabled.mechanisms'],
  ['SASL_PLAINTEXT', { 'sasl.enabled.mechanisms': 'PLAIN,GSSAPI' }, 'one of PLAIN, SCRAM-SHA-256'],
  ['SASL_PLAINTEXT', { ...SCRAM, 'connections.max.reauth.ms': '1h' }, 'a whole number'],
  ['SASL_PLAINTEXT', plain(''), 'PLAIN needs its users in listener.name.my.plain.sasl.jaas.config'],
  [
    'SASL_PLAINTEXT',
    plain('org.apache.kafka.common.security.scram.ScramLoginModule required user_a="x-secret";'),
    'must begin with',
  ],
  ['SASL_PLAINTEXT', plain('my.PlainLoginModule required user_a="x-secret";'), 'is not supported'],
  [
    'SASL_PLAINTEXT',
    {
      'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
      'listener.name.my.scram-sha-256.sasl.jaas.config': 'my.LdapLoginModule required key="x-secret";',
    },
    'my.LdapLoginModule is not supported',
  ],
  [
    'SASL_PLAINTEXT',
    plain('org.apache.kafka.common.security.plain.PlainLoginModule required password="x-secret";'),
    'has no user',
  ],
])('refuses a listener of %s (%#)', (protocol, changes, message) => {
  expect(() => load(protocol, changes)).toThrow(UserError);
  expect(() => load(protocol, changes)).toThrow(new RegExp(`^Listener MY: .*${message}`));
  expect(() => load(protocol, changes)).not.toThrow('-secret');
});

test('a listener without TLS starts whatever provider of TLS is named', () => {
  expect(load('SASL_PLAINTEXT', { ...SCRAM, 'ssl.provider': 'Conscrypt' }).sasl).toBeDefined();
});

test('mistakes in a file quote no key or password', () => {
  const parse = (text: string) => parsePropertiesFile('server.properties', Buffer.from(text));
  const key = tlsText('broker-key.pem');
  const { log } = load('PLAINTEXT', parse(`ssl.keystore.key=${key}\n"stray-secret";`));
  expect(log).toContain('end its line with \\');
  for (const line of [...key.split('\n').slice(1, -2), 'stray-secret'])
    expect(log).not.toContain(line.slice(0, 8));

  expect(load('PLAINTEXT', parse('ssl.key.password="secret"')).log).toMatch(/with its quotes.*not shown/);
  expect(() => parse('a=1\nssl.key.password=x:\\secret')).toThrow(/^server.properties, line 2: a backslash/);
  expect(() => parse('ssl.key.password=\\usecret')).not.toThrow('secr');
  expect(() => parseInitialUsers('user_a="x" alice="secret"')).toThrow(
    /option 2 .*must be user_NAME="PASSWORD"$/,
  );
});
