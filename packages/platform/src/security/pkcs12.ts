// PKCS#12 (RFC 7292). Node's own reader cannot serve: it refuses a store without a key, and it trusts every
// issuer that it finds in a key store.
import {
  createDecipheriv,
  createHash,
  createHmac,
  getCipherInfo,
  pbkdf2Sync,
  X509Certificate,
} from 'node:crypto';
import { UserError } from '../errors.ts';
import { DerTag, DerValue } from './der.ts';

const PLAIN_CONTENT = '1.2.840.113549.1.7.1';
const KEY_BAG = '1.2.840.113549.1.12.10.1.1';
const ENCRYPTED_KEY_BAG = '1.2.840.113549.1.12.10.1.2';
const CERTIFICATE_BAG = '1.2.840.113549.1.12.10.1.3';
const PBES2 = '1.2.840.113549.1.5.13';
const SHA1_AND_TRIPLE_DES = '1.2.840.113549.1.12.1.3';
const MAX_ITERATIONS = 10_000_000;

/** Digests, HMACs and ciphers, by Node's names. */
const ALGORITHMS: Readonly<Record<string, string>> = {
  '1.3.14.3.2.26': 'sha1',
  '2.16.840.1.101.3.4.2.1': 'sha256',
  '2.16.840.1.101.3.4.2.2': 'sha384',
  '2.16.840.1.101.3.4.2.3': 'sha512',
  '1.2.840.113549.2.7': 'sha1',
  '1.2.840.113549.2.9': 'sha256',
  '1.2.840.113549.2.10': 'sha384',
  '1.2.840.113549.2.11': 'sha512',
  '1.2.840.113549.3.7': 'des-ede3-cbc',
  '2.16.840.1.101.3.4.1.2': 'aes-128-cbc',
  '2.16.840.1.101.3.4.1.22': 'aes-192-cbc',
  '2.16.840.1.101.3.4.1.42': 'aes-256-cbc',
};

const Purpose = { KEY: 1, IV: 2, MAC: 3 } as const;

export interface Pkcs12Contents {
  /** In PKCS#8, and encrypted still: a key may have a password of its own. */
  readonly keys: Buffer[];
  readonly certificates: X509Certificate[];
}

/** Throws a DerError, or a UserError whose message says what is wrong with "it". */
export function readPkcs12(file: Buffer, password: string | undefined): Pkcs12Contents {
  const store = new DerValue(file);
  const safes = store.child(1).child(1).child(0);
  const mac = store.children[2];
  // As in Java, a store that needs no password for reading can be read without one.
  if (mac && password !== undefined) checkMac(mac, safes.content, password);

  const contents: Pkcs12Contents = { keys: [], certificates: [] };
  for (const safe of safes.child(0).children) {
    const body = safe.child(1).child(0);
    const bags = safe.child(0).oid === PLAIN_CONTENT ? body.content : decrypt(body.child(1), password);
    for (const bag of new DerValue(bags).children) {
      const [type, value] = [bag.child(0).oid, bag.child(1).child(0)];
      if (type === KEY_BAG || type === ENCRYPTED_KEY_BAG) contents.keys.push(value.encoded);
      if (type === CERTIFICATE_BAG)
        contents.certificates.push(new X509Certificate(value.child(1).child(0).content));
    }
  }
  return contents;
}

function checkMac(mac: DerValue, signed: Buffer, password: string): void {
  const digest = algorithmOf(mac.child(0).child(0));
  const expected = mac.child(0).child(1).content;
  const key = derive(digest, password, mac.child(1).content, iterationsOf(mac.children[2]), Purpose.MAC);
  if (!createHmac(digest, key(expected.length)).update(signed).digest().equals(expected))
    throw new UserError('its password is wrong, or it is damaged');
}

function decrypt(info: DerValue, password: string | undefined): Buffer {
  const { cipher, key, iv } = cipherFor(info.child(1), password ?? '');
  const decipher = createDecipheriv(cipher, key, iv);
  try {
    return new DerValue(Buffer.concat([decipher.update(info.child(2).content), decipher.final()])).encoded;
  } catch {
    throw new UserError(password === undefined ? 'it needs a password' : 'its password is wrong');
  }
}

function cipherFor(scheme: DerValue, password: string): { cipher: string; key: Buffer; iv: Buffer } {
  const parameters = scheme.child(1);
  if (scheme.child(0).oid === SHA1_AND_TRIPLE_DES) {
    const [salt, iterations] = [parameters.child(0).content, iterationsOf(parameters.child(1))];
    const key = derive('sha1', password, salt, iterations, Purpose.KEY)(24);
    return { cipher: 'des-ede3-cbc', key, iv: derive('sha1', password, salt, iterations, Purpose.IV)(8) };
  }
  if (scheme.child(0).oid !== PBES2) throw unsupported(scheme);
  const [derivation, encryption] = [parameters.child(0).child(1), parameters.child(1)];
  const hmac = derivation.children.slice(2).find(({ tag }) => tag === DerTag.SEQUENCE);
  const cipher = algorithmOf(encryption);
  const key = pbkdf2Sync(
    password,
    derivation.child(0).content,
    iterationsOf(derivation.child(1)),
    getCipherInfo(cipher)?.keyLength ?? 0,
    hmac ? algorithmOf(hmac) : 'sha1',
  );
  return { cipher, key, iv: encryption.child(1).content };
}

/** RFC 7292, appendix B. Returns a function from a length to that many bytes of key. */
function derive(digest: string, password: string, salt: Buffer, iterations: number, purpose: number) {
  return (lengthBytes: number): Buffer => {
    const blockBytes = digest === 'sha384' || digest === 'sha512' ? 128 : 64;
    const stretch = (bytes: Buffer): Buffer =>
      Buffer.alloc(Math.ceil(bytes.length / blockBytes) * blockBytes, bytes);
    const input = Buffer.concat([stretch(salt), stretch(Buffer.from(`${password}\0`, 'utf16le').swap16())]);
    let key = Buffer.alloc(0);
    while (key.length < lengthBytes) {
      let hash = Buffer.concat([Buffer.alloc(blockBytes, purpose), input]);
      for (let round = 0; round < iterations; round++) hash = createHash(digest).update(hash).digest();
      key = Buffer.concat([key, hash]);
      // Each block of the input, as one big number, grows by the hash and by one.
      const addend = stretch(hash);
      for (let index = input.length - 1, carry = 0; index >= 0; index--) {
        if (index % blockBytes === blockBytes - 1) carry = 1;
        carry += input.readUInt8(index) + addend.readUInt8(index % blockBytes);
        input[index] = carry & 0xff;
        carry >>= 8;
      }
    }
    return key.subarray(0, lengthBytes);
  };
}

function iterationsOf(value: DerValue | undefined): number {
  const iterations = value?.integer ?? 1;
  if (iterations > MAX_ITERATIONS) throw new UserError('it is damaged');
  return iterations;
}

function algorithmOf(identifier: DerValue): string {
  const name = ALGORITHMS[identifier.child(0).oid];
  if (!name) throw unsupported(identifier);
  return name;
}

function unsupported(identifier: DerValue): UserError {
  return new UserError(
    `it is protected by an algorithm that is not supported (${identifier.child(0).oid}; older tools use RC2). ` +
      'Write it anew with a current Java: keytool -importkeystore -srckeystore OLD -destkeystore NEW.p12',
  );
}
