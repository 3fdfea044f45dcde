// Kafka's ssl.keystore.* and ssl.truststore.* settings, which brokers and clients share.
import { createPrivateKey, type KeyObject, type PrivateKeyInput, X509Certificate } from 'node:crypto';
import { decodeText } from '../decode-text.ts';
import { messageOf, UserError } from '../errors.ts';
import { readJks, recoverJksKey } from './jks.ts';
import { readPkcs12 } from './pkcs12.ts';
import type { TlsStores } from './tls-options.ts';

const DER_SEQUENCE = 0x30;
const JKS_MAGIC = 'feedfeed';
const JCEKS_MAGIC = 'cececece';
const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----([^]*?)-----END \1-----/g;
const PEM_ENCRYPTION_HEADERS = /^\s*Proc-Type:\s*4,ENCRYPTED\s*DEK-Info:\s*(\S+)/;

type Setting = (key: string) => string | undefined;
/** Undefined if the file is missing. */
type ReadFile = (path: string) => Buffer | undefined;

interface Store {
  /** The setting that gave it, for messages. */
  readonly source: string;
  readonly keys: readonly PrivateKeyInput[];
  readonly certificates: readonly X509Certificate[];
}

/**
 * Reads PEM, PKCS#12 and JKS. A file's content tells which it is, since Kafka's default type, JKS, also opens
 * PKCS#12. Throws a UserError that quotes no secret.
 */
export function loadTlsStores(setting: Setting, readFile: ReadFile): TlsStores {
  return { ...loadIdentity(setting, readFile), ca: loadTrust(setting, readFile) };
}

function loadIdentity(setting: Setting, readFile: ReadFile): TlsStores {
  const file = fileStore('ssl.keystore', setting, readFile);
  const keyStore = inlineStore('ssl.keystore.key', setting, file);
  const chainStore = inlineStore('ssl.keystore.certificate.chain', setting, file);
  if (!keyStore && !chainStore) return {};
  if (!keyStore || !chainStore)
    throw new UserError('ssl.keystore.key and ssl.keystore.certificate.chain must be set together');

  const [input] = keyStore.keys;
  if (!input) throw new UserError(`${keyStore.source} holds no private key`);
  const key = openKey(keyStore, input, keyPassword(setting));
  const leaf = chainStore.certificates.find((certificate) => certificate.checkPrivateKey(key));
  if (!leaf) throw new UserError(`${chainStore.source} holds no certificate for the private key`);
  return {
    key: key.export({ type: 'pkcs8', format: 'pem' }).toString(),
    cert: chainOf(leaf, chainStore.certificates).join(''),
  };
}

function loadTrust(setting: Setting, readFile: ReadFile): string | undefined {
  const file = fileStore('ssl.truststore', setting, readFile);
  const store = inlineStore('ssl.truststore.certificates', setting, file);
  if (store?.certificates.length === 0) throw new UserError(`${store.source} holds no certificate`);
  return store?.certificates.join('');
}

/** The store that `key` gives as PEM text, or else `file`. */
function inlineStore(key: string, setting: Setting, file: Store | undefined): Store | undefined {
  const text = setting(key);
  if (!text) return file;
  if (file) throw new UserError(`Set only one of ${key} and ${file.source}`);
  if (!text.includes('-----BEGIN '))
    throw new UserError(`${key} must be PEM text, from its -----BEGIN line on`);
  return readStore(key, () => readPem(text));
}

function fileStore(prefix: string, setting: Setting, readFile: ReadFile): Store | undefined {
  const path = setting(`${prefix}.location`);
  if (!path) return undefined;
  // A key that was pasted into the wrong setting must not be quoted.
  if (path.includes('-----BEGIN ')) throw new UserError(`${prefix}.location must be a path, not PEM text`);
  return readStore(`${prefix}.location (${path})`, () => {
    const file = readFile(path);
    if (!file) throw new UserError('there is no such file');
    const magic = file.toString('hex', 0, 4);
    if (magic === JKS_MAGIC) return jksStore(file, prefix, setting);
    if (magic === JCEKS_MAGIC) {
      throw new UserError(
        `JCEKS is not supported. Convert it: keytool -importkeystore -srckeystore ${path} -destkeystore NEW.p12 -deststoretype PKCS12`,
      );
    }
    const text = decodeText(file);
    if (text.includes('-----BEGIN ')) return readPem(text);
    if (file[0] !== DER_SEQUENCE) throw new UserError('it is not PEM, PKCS#12 or JKS');
    const { keys, certificates } = readPkcs12(file, setting(`${prefix}.password`));
    return { keys: keys.map((key) => ({ key, format: 'der', type: 'pkcs8' })), certificates };
  });
}

function keyPassword(setting: Setting): string | undefined {
  return setting('ssl.key.password') ?? setting('ssl.keystore.password');
}

function jksStore(file: Buffer, prefix: string, setting: Setting): Omit<Store, 'source'> {
  const { keys, trusted } = readJks(file, setting(`${prefix}.password`));
  // Of a key's chain, Java trusts only the key's own certificate.
  if (prefix === 'ssl.truststore')
    return { keys: [], certificates: [...trusted, ...keys.flatMap(({ chain }) => chain.slice(0, 1))] };
  const [first] = keys;
  if (!first) return { keys: [], certificates: [] };
  const key = recoverJksKey(first.protectedKey, keyPassword(setting) ?? '');
  if (!key) throw new UserError('its private key does not open with ssl.key.password, or is damaged');
  return { keys: [{ key, format: 'der', type: 'pkcs8' }], certificates: first.chain };
}

function readStore(source: string, read: () => Omit<Store, 'source'>): Store {
  try {
    return { source, ...read() };
  } catch (error) {
    const isOurs = error instanceof UserError || (error instanceof Error && error.name === 'DiskError');
    const reason = isOurs ? error.message : `it is not valid PEM, PKCS#12 or JKS (${messageOf(error)})`;
    throw new UserError(`Cannot read ${source}: ${reason}`);
  }
}

/** A properties file joins the lines of a value, so line breaks may be spaces, or be gone. */
function readPem(text: string): Omit<Store, 'source'> {
  const keys: PrivateKeyInput[] = [];
  const certificates: X509Certificate[] = [];
  const blocks = [...text.replaceAll(/\\[rn]/g, '\n').matchAll(PEM_BLOCK)];
  if (blocks.length < text.split('-----BEGIN ').length - 1)
    throw new UserError('an -----END line is missing');
  for (const [, label = '', body = ''] of blocks) {
    const encryption = PEM_ENCRYPTION_HEADERS.exec(body);
    const headers = encryption ? `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${encryption[1] ?? ''}\n\n` : '';
    const base64 = body.slice(encryption?.[0].length).replaceAll(/\s/g, '');
    const pem = `-----BEGIN ${label}-----\n${headers}${base64.replaceAll(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
    if (label.endsWith('PRIVATE KEY')) keys.push({ key: pem });
    if (label.endsWith('CERTIFICATE')) certificates.push(new X509Certificate(pem));
  }
  return { keys, certificates };
}

function openKey({ source }: Store, input: PrivateKeyInput, password: string | undefined): KeyObject {
  try {
    return createPrivateKey({ ...input, passphrase: password ?? '' });
  } catch {
    const reason = password === undefined ? 'is encrypted and needs' : 'does not open with';
    throw new UserError(`The private key in ${source} ${reason} ssl.key.password, or is damaged`);
  }
}

/** A store has no order, and may hold certificates of other chains. */
function chainOf(leaf: X509Certificate, all: readonly X509Certificate[]): X509Certificate[] {
  const others = all.filter(({ raw }) => !raw.equals(leaf.raw));
  const issuer = others.find((candidate) => leaf.checkIssued(candidate));
  return [leaf, ...(issuer ? chainOf(issuer, others) : [])];
}
