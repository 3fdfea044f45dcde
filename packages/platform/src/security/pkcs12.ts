// PKCS#12 (RFC 7292). Node's own reader refuses a store without a key, and trusts every issuer in a key store.
// Forge's takes one ASCII password for everything. So this finds the bags, and forge opens them.
import { createHmac, X509Certificate } from 'node:crypto';
import type forge from 'node-forge';
import { UserError } from '../errors.ts';
import { type Asn1, childAt, childrenOf, contentOf, fromDer, loadForge, oidOf, toDer } from './forge.ts';

const MAX_ITERATIONS = 10_000_000;

/** What forge's declarations leave out. */
interface PasswordCiphers {
  maxIterations: number;
  getCipher(oid: string, parameters: Asn1, password: string): forge.cipher.BlockCipher;
}

export interface Pkcs12Contents {
  /** In PKCS#8, and encrypted still: a key may have a password of its own. */
  readonly keys: Buffer[];
  readonly certificates: X509Certificate[];
}

const nameOf = (identified: Asn1): string => loadForge().pki.oids[oidOf(childAt(identified, 0))] ?? '';

/** The message of a UserError says what is wrong with "it". */
export function readPkcs12(file: Buffer, password: string | undefined): Pkcs12Contents {
  const store = fromDer(file);
  const safes = contentOf(childAt(store, 1, 1, 0));
  const mac = childrenOf(store)[2];
  // As in Java, a store that needs no password for reading can be read without one.
  if (mac && password !== undefined) checkMac(mac, safes, password);

  const bags = childrenOf(fromDer(safes)).flatMap((safe) => {
    const body = childAt(safe, 1, 0);
    return childrenOf(
      nameOf(safe) === 'data' ? fromDer(contentOf(body)) : decrypt(childAt(body, 1), password),
    );
  });
  const valuesOf = (...types: string[]): Asn1[] =>
    bags.filter((bag) => types.includes(nameOf(bag))).map((bag) => childAt(bag, 1, 0));
  return {
    keys: valuesOf('keyBag', 'pkcs8ShroudedKeyBag').map(toDer),
    certificates: valuesOf('certBag').map((value) => new X509Certificate(contentOf(childAt(value, 1, 0)))),
  };
}

function checkMac(mac: Asn1, signed: Buffer, password: string): void {
  const { asn1, md, pkcs12, util } = loadForge();
  const digest = nameOf(childAt(mac, 0, 0)) as 'sha1' | 'sha256' | 'sha384' | 'sha512';
  const expected = contentOf(childAt(mac, 0, 1));
  const [, salt = '', count] = childrenOf(mac).map((field) => contentOf(field).toString('latin1'));
  const iterations = count === undefined ? 1 : asn1.derToInteger(count);
  if (iterations > MAX_ITERATIONS) throw new UserError('it is damaged');
  const key = pkcs12.generateKey(
    password,
    util.createBuffer(salt),
    3,
    iterations,
    expected.length,
    md[digest].create(),
  );
  if (!createHmac(digest, Buffer.from(key.getBytes(), 'latin1')).update(signed).digest().equals(expected))
    throw new UserError('its password is wrong, or it is damaged');
}

function decrypt(info: Asn1, password: string | undefined): Asn1 {
  const { pki, util } = loadForge();
  const ciphers = (pki as unknown as { pbe: PasswordCiphers }).pbe;
  ciphers.maxIterations = MAX_ITERATIONS;
  const scheme = childAt(info, 1);
  // PBES2 takes a password's UTF-8, and the older schemes its UTF-16.
  const secret = nameOf(scheme) === 'pkcs5PBES2' ? util.encodeUtf8(password ?? '') : (password ?? '');
  const cipher = ciphers.getCipher(oidOf(childAt(scheme, 0)), childAt(scheme, 1), secret);
  cipher.update(util.createBuffer(contentOf(childAt(info, 2)).toString('latin1')));
  try {
    const bags = cipher.finish() && fromDer(Buffer.from(cipher.output.getBytes(), 'latin1'));
    if (bags && bags.constructed) return bags;
  } catch {
    // A wrong key gives noise.
  }
  throw new UserError(password === undefined ? 'it needs a password' : 'its password is wrong');
}
