import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { identityOf, tlsFile, tlsText } from '../../../../test/support/tls-fixtures.ts';
import { nodeDisk } from '../node/disk.ts';
import { loadTlsStores } from './tls-stores.ts';

type Settings = Record<string, string>;

const load = (settings: Settings) =>
  loadTlsStores(
    (key) => settings[key],
    (path) => nodeDisk.readFile(path),
  );
const store = (kind: string, name: string, password = 'store-secret') => ({
  [`ssl.${kind}.location`]: tlsFile(name),
  [`ssl.${kind}.password`]: password,
});
const inline = (keyFile: string, join = '\n') => ({
  'ssl.keystore.key': tlsText(keyFile).replaceAll('\n', join),
  'ssl.keystore.certificate.chain': (ca + cert).replaceAll('\n', join),
  'ssl.key.password': 'key-secret',
});
const JKS = { ...store('keystore', 'keytool.jks'), 'ssl.key.password': 'key-secret' };
const { key, cert } = identityOf('broker');
const ca = tlsText('ca.pem');

test.each<[string, Settings]>([
  ["openssl's PKCS#12", store('keystore', 'openssl.p12')],
  ['PKCS#12 under triple DES', store('keystore', 'openssl-3des.p12')],
  ['PKCS#12 under RC2', store('keystore', 'openssl-rc2.p12')],
  ['PKCS#12 whose password is not ASCII', store('keystore', 'openssl-unicode.p12', 'zámek-ř')],
  [
    'PKCS#12 with plain certificates, given only the password of its key',
    { 'ssl.keystore.location': tlsFile('openssl-open.p12'), 'ssl.key.password': 'store-secret' },
  ],
  ["keytool's PKCS#12", store('keystore', 'keytool.p12')],
  ['JKS whose key has a password of its own', JKS],
  ['PEM', inline('broker-key.pem')],
  ['PEM whose lines were joined', inline('broker-key.pem', '')],
  ['PEM with \\n spelled out', inline('broker-key.pem', '\\n')],
  ['an encrypted PKCS#8 key', inline('broker-key-pkcs8.pem', ' ')],
  ['an encrypted traditional key', inline('broker-key-traditional.pem', '\r\n')],
])('reads %s, with the chain in order, and trusts nobody for it', (_name, settings) => {
  expect(load(settings)).toEqual({ key, cert: cert + ca, ca: undefined });
});

test.each(['openssl-trust.p12', 'keytool-trust.p12', 'keytool-trust.jks', 'ca.pem'])(
  'reads the trust store %s',
  (name) => {
    expect(load(store('truststore', name))).toEqual({ ca });
  },
);

test.each<[string, Settings]>([
  ['its password is wrong, or it is damaged', store('truststore', 'keytool-trust.jks', 'wrong-secret')],
  ['its private key does not open with ssl.key.password', store('keystore', 'keytool.jks')],
  ['holds no private key', store('keystore', 'keytool-trust.jks')],
  ['its password is wrong', store('keystore', 'keytool.p12', 'wrong-secret')],
  ['it needs a password', { 'ssl.truststore.location': tlsFile('keytool-trust.p12') }],
  ['there is no such file', store('keystore', 'missing.p12')],
  ['not PEM, PKCS#12 or JKS', store('keystore', 'make.sh')],
  ['holds no private key', store('keystore', 'keytool-trust.p12')],
  ['holds no certificate for the private key', inline('alice-key.pem')],
  [
    'does not open with ssl.key.password',
    { ...inline('broker-key-pkcs8.pem'), 'ssl.key.password': 'x-secret' },
  ],
  ['must be set together', { 'ssl.keystore.key': key }],
  ['Set only one of', { ...inline('broker-key.pem'), ...store('keystore', 'openssl.p12') }],
  ['must be a path', { 'ssl.keystore.location': key }],
  ['an -----END line is missing', { 'ssl.truststore.certificates': ca + cert.slice(0, 100) }],
])('says "%s", and quotes no secret', (message, settings) => {
  expect(() => load(settings)).toThrow(message);
  expect(() => load(settings)).not.toThrow(/-secret|PRIVATE KEY/);
});

test("trusts a JKS key's own certificate, and not its issuer", () => {
  expect(load(store('truststore', 'keytool.jks'))).toEqual({ ca: cert });
});

test('refuses a JKS store in which any byte is changed or missing', () => {
  const file = readFileSync(tlsFile('keytool.jks'));
  const loading = (content: Buffer, settings: Settings) => () =>
    loadTlsStores(
      (name) => settings[name],
      () => content,
    );
  for (let index = 4; index < file.length; index++) {
    const changed = Buffer.from(file);
    changed[index] ^= 1;
    expect(loading(changed, JKS)).toThrow('damaged');
    expect(loading(file.subarray(0, index), JKS)).toThrow('damaged');
    expect(loading(file.subarray(0, index), { 'ssl.truststore.location': 'no-password' })).toThrow('damaged');
  }
  const jceks = Buffer.concat([Buffer.from('cececece', 'hex'), file.subarray(4)]);
  expect(loading(jceks, JKS)).toThrow('JCEKS is not supported. Convert it: keytool');
});
