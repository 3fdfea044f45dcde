// Java's own key store format. The readers on npm take only RSA keys, or only one password for a store and its keys.
import { createHash, X509Certificate } from 'node:crypto';
import { UserError } from '../errors.ts';
import { childAt, contentOf, fromDer } from './forge.ts';

const DIGEST_BYTES = 20;
const DIGEST_SALT = 'Mighty Aphrodite';
const KEY_ENTRY = 1;
const TRUSTED_ENTRY = 2;
const CREATION_TIME_BYTES = 8;

export interface JksContents {
  /** Each is protected still, and has the certificates of its chain, its own first. */
  readonly keys: { readonly protectedKey: Buffer; readonly chain: X509Certificate[] }[];
  readonly trusted: X509Certificate[];
}

const sha1 = (password: string, ...parts: (Buffer | string)[]): Buffer =>
  parts
    .reduce(
      (hash, part) => hash.update(part),
      createHash('sha1').update(Buffer.from(password, 'utf16le').swap16()),
    )
    .digest();

/** As in Java, only a password can vouch for a store. The message of a UserError says what is wrong with "it". */
export function readJks(file: Buffer, password: string | undefined): JksContents {
  const body = file.subarray(0, -DIGEST_BYTES);
  if (password !== undefined && !sha1(password, DIGEST_SALT, body).equals(file.subarray(-DIGEST_BYTES)))
    throw new UserError('its password is wrong, or it is damaged');

  let position = 0;
  const take = (length: number): Buffer => {
    if (position + length > body.length) throw new UserError('it is damaged');
    return body.subarray(position, (position += length));
  };
  const int = (): number => take(4).readUInt32BE();
  const skipName = (): Buffer => take(take(2).readUInt16BE());
  const [, version, entryCount] = [int(), int(), int()];
  const certificate = (): X509Certificate => {
    if (version === 2) skipName();
    return new X509Certificate(take(int()));
  };

  const contents: JksContents = { keys: [], trusted: [] };
  for (let entry = 0; entry < entryCount; entry++) {
    const tag = int();
    skipName();
    take(CREATION_TIME_BYTES);
    if (tag === TRUSTED_ENTRY) {
      contents.trusted.push(certificate());
    } else if (tag === KEY_ENTRY) {
      const key = { protectedKey: take(int()), chain: [] as X509Certificate[] };
      for (let left = int(); left > 0; left--) key.chain.push(certificate());
      contents.keys.push(key);
    } else {
      throw new UserError('it is damaged');
    }
  }
  if (position < body.length) throw new UserError('it is damaged');
  return contents;
}

/** The key in PKCS#8. Undefined if the password is wrong. */
export function recoverJksKey(protectedKey: Buffer, password: string): Buffer | undefined {
  const sealed = contentOf(childAt(fromDer(protectedKey), 1));
  // The key is XORed with a chain of digests that starts from a salt.
  let pad = sealed.subarray(0, DIGEST_BYTES);
  const key = Buffer.from(
    sealed.subarray(DIGEST_BYTES, -DIGEST_BYTES).map((byte, index) => {
      if (index % DIGEST_BYTES === 0) pad = sha1(password, pad);
      return byte ^ pad.readUInt8(index % DIGEST_BYTES);
    }),
  );
  return sha1(password, key).equals(sealed.subarray(-DIGEST_BYTES)) ? key : undefined;
}
