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
import { childAt, childrenOf, fromDer, loadForge, toDer } from '@odradek/platform';

const DAY_MS = 24 * 60 * 60 * 1000;
const AUTHORITY_DAYS = 3650;
/** Apple's systems refuse a server's certificate that lasts longer than 825 days. */
const CERTIFICATE_DAYS = 800;

const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2';
const NAME_TYPES = { dns: 2, ip: 7 };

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

function publicKeyInfo(key: KeyObject | string): Buffer {
  return createPublicKey(key).export({ type: 'spki', format: 'der' });
}

function keyIdentifier(key: KeyObject | string): string {
  return createHash('sha256').update(publicKeyInfo(key)).digest().toString('latin1', 0, 20);
}

function alternativeName(host: string): object {
  if (isIP(host) === 0) return { type: NAME_TYPES.dns, value: host };
  // Forge reads no zone, and no IPv4 address within an IPv6 one. A URL writes that in hexadecimal.
  const ip = isIP(host) === 4 ? host : new URL(`http://[${host.replace(/%.*/, '')}]`).hostname.slice(1, -1);
  return { type: NAME_TYPES.ip, ip };
}

/** Makes a key and its certificate, which signs itself if there is no authority. */
function certify(
  name: string,
  notAfter: Date,
  extensions: readonly object[],
  authority?: CertifiedKey,
): CertifiedKey {
  const { asn1, jsbn, pki } = loadForge();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = authority?.key ?? privateKey;
  const issuer = authority ? new X509Certificate(authority.certificate).subject.slice('CN='.length) : name;
  // Forge's declarations give the field the wrong enum.
  const named = (value: string) => [{ shortName: 'CN', value, valueTagClass: asn1.Type.UTF8 as never }];
  const identifier = asn1.create(
    asn1.Class.UNIVERSAL,
    asn1.Type.OCTETSTRING,
    false,
    keyIdentifier(privateKey),
  );

  const draft = pki.createCertificate();
  // The first byte keeps it positive.
  draft.serialNumber = `01${randomBytes(15).toString('hex')}`;
  // A day early, for machines whose clocks are behind.
  draft.validity = { notBefore: new Date(Math.min(Date.now(), notAfter.getTime()) - DAY_MS), notAfter };
  draft.setSubject(named(name));
  draft.setIssuer(named(issuer));
  draft.setExtensions([
    ...extensions,
    { name: 'subjectKeyIdentifier', value: identifier },
    { name: 'authorityKeyIdentifier', keyIdentifier: keyIdentifier(signingKey) },
  ]);
  draft.signatureOid = draft.siginfo.algorithmOid = ECDSA_WITH_SHA256;

  // Forge knows only RSA, whose keys are slow to make. So Node's key and signature replace the draft's, and the
  // algorithm loses its parameters.
  draft.publicKey = pki.setRsaPublicKey(jsbn.BigInteger.ONE, jsbn.BigInteger.ONE);
  const certificate = pki.certificateToAsn1(draft);
  const body = childAt(certificate, 0);
  childrenOf(body)[6] = fromDer(publicKeyInfo(privateKey));
  for (const algorithm of [childAt(body, 2), childAt(certificate, 1)]) childrenOf(algorithm).pop();
  const signature = `\0${sign('sha256', toDer(body), signingKey).toString('latin1')}`;
  childrenOf(certificate)[2] = asn1.create(asn1.Class.UNIVERSAL, asn1.Type.BITSTRING, false, signature);
  return {
    certificate: new X509Certificate(toDer(certificate)).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

/** `commonName` must need no escaping in a distinguished name. */
export function createAuthority(commonName: string): CertifiedKey {
  return certify(commonName, inDays(AUTHORITY_DAYS), [
    { name: 'basicConstraints', critical: true, cA: true },
    { name: 'keyUsage', critical: true, keyCertSign: true, cRLSign: true },
  ]);
}

/** Good for a server and for a client, since a broker is both. */
export function issueCertificate(authority: CertifiedKey, subject: Subject): CertifiedKey {
  const { commonName, hosts = [], notAfter = inDays(CERTIFICATE_DAYS) } = subject;
  const extensions = [
    { name: 'basicConstraints', critical: true },
    { name: 'keyUsage', critical: true, digitalSignature: true },
    { name: 'extKeyUsage', serverAuth: true, clientAuth: true },
    ...(hosts.length > 0 ? [{ name: 'subjectAltName', altNames: hosts.map(alternativeName) }] : []),
  ];
  return certify(commonName, notAfter, extensions, authority);
}
