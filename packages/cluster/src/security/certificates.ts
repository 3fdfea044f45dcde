import {
  createHash,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  X509Certificate,
} from 'node:crypto';
import { isIP } from 'node:net';
import * as der from './der.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const AUTHORITY_DAYS = 3650;
/** Apple's systems refuse a server's certificate that lasts longer than 825 days. */
const CERTIFICATE_DAYS = 800;

const OID = {
  commonName: '2.5.4.3',
  subjectKeyIdentifier: '2.5.29.14',
  keyUsage: '2.5.29.15',
  subjectAltName: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyIdentifier: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  serverAuth: '1.3.6.1.5.5.7.3.1',
  clientAuth: '1.3.6.1.5.5.7.3.2',
  ecdsaWithSha256: '1.2.840.10045.4.3.2',
};
const SIGNS_DATA = der.bitString(Buffer.of(0b1000_0000), 7);
const SIGNS_CERTIFICATES = der.bitString(Buffer.of(0b0000_0110), 1);
const VERSION_3 = der.explicit(0, der.integer(Buffer.of(2)));
const NAME_TAGS = { dns: 2, ip: 7 };

/** Both in PEM. The key is PKCS#8, as Kafka's Java client needs it. */
export interface CertifiedKey {
  readonly certificate: string;
  readonly key: string;
}

export interface Subject {
  readonly commonName: string;
  /** The names and IP addresses under which it may serve. */
  readonly hosts?: readonly string[];
  readonly notAfter?: Date;
}

const inDays = (days: number): Date => new Date(Date.now() + days * DAY_MS);

function distinguishedName(commonName: string): Buffer {
  return der.sequence(der.set(der.sequence(der.objectId(OID.commonName), der.utf8String(commonName))));
}

function extension(oid: string, value: Buffer, isCritical = false): Buffer {
  return der.sequence(der.objectId(oid), ...(isCritical ? [der.TRUE] : []), der.octetString(value));
}

function publicKeyInfo(key: KeyObject | string): Buffer {
  return createPublicKey(key).export({ type: 'spki', format: 'der' });
}

function keyIdentifier(key: KeyObject | string): Buffer {
  return createHash('sha256').update(publicKeyInfo(key)).digest().subarray(0, 20);
}

function ipv6Bytes(address: string): Buffer {
  // A URL writes an embedded IPv4 address in hexadecimal too.
  const normalized = new URL(`http://[${address.replace(/%.*/, '')}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = normalized.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex');
}

function alternativeName(host: string): Buffer {
  const version = isIP(host);
  if (version === 0) return der.implicit(NAME_TAGS.dns, Buffer.from(host));
  return der.implicit(
    NAME_TAGS.ip,
    version === 4 ? Buffer.from(host.split('.').map(Number)) : ipv6Bytes(host),
  );
}

/** Makes a key and its certificate, which signs itself if there is no authority. */
function certify(
  commonName: string,
  notAfter: Date,
  extensions: readonly Buffer[],
  authority?: CertifiedKey,
): CertifiedKey {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = authority?.key ?? privateKey;
  const issuer = authority
    ? new X509Certificate(authority.certificate).subject.slice('CN='.length)
    : commonName;
  const algorithm = der.sequence(der.objectId(OID.ecdsaWithSha256));
  // A day early, for machines whose clocks are behind.
  const notBefore = new Date(Math.min(Date.now(), notAfter.getTime()) - DAY_MS);
  const identifiers = [
    extension(OID.subjectKeyIdentifier, der.octetString(keyIdentifier(privateKey))),
    extension(OID.authorityKeyIdentifier, der.sequence(der.implicit(0, keyIdentifier(signingKey)))),
  ];
  const body = der.sequence(
    VERSION_3,
    // The first byte keeps the serial number positive.
    der.integer(Buffer.concat([Buffer.of(1), randomBytes(15)])),
    algorithm,
    distinguishedName(issuer),
    der.sequence(der.time(notBefore), der.time(notAfter)),
    distinguishedName(commonName),
    publicKeyInfo(privateKey),
    der.explicit(3, der.sequence(...extensions, ...identifiers)),
  );
  const signed = der.sequence(body, algorithm, der.bitString(sign('sha256', body, signingKey)));
  return {
    certificate: new X509Certificate(signed).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

/** `commonName` must need no escaping in a distinguished name. */
export function createAuthority(commonName: string): CertifiedKey {
  return certify(commonName, inDays(AUTHORITY_DAYS), [
    extension(OID.basicConstraints, der.sequence(der.TRUE), true),
    extension(OID.keyUsage, SIGNS_CERTIFICATES, true),
  ]);
}

/** Good for a server and for a client, since a broker is both. */
export function issueCertificate(authority: CertifiedKey, subject: Subject): CertifiedKey {
  const { commonName, hosts = [], notAfter = inDays(CERTIFICATE_DAYS) } = subject;
  const extensions = [
    extension(OID.basicConstraints, der.sequence(), true),
    extension(OID.keyUsage, SIGNS_DATA, true),
    extension(OID.extendedKeyUsage, der.sequence(der.objectId(OID.serverAuth), der.objectId(OID.clientAuth))),
  ];
  if (hosts.length > 0) {
    extensions.push(extension(OID.subjectAltName, der.sequence(...hosts.map(alternativeName))));
  }
  return certify(commonName, notAfter, extensions, authority);
}
