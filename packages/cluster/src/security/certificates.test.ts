import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from './certificates.ts';

const authority = createAuthority('Test authority');
const root = new X509Certificate(authority.certificate);

test('a certificate names its hosts, and its authority alone vouches for it', () => {
  const hosts = ['localhost', '127.0.0.1', '::1', 'fd00::a:1', '::ffff:10.0.0.1'];
  const issued = issueCertificate(authority, { commonName: 'broker-1', hosts });
  const certificate = new X509Certificate(issued.certificate);
  expect([root.ca, certificate.ca, certificate.subject]).toEqual([true, false, 'CN=broker-1']);
  expect(certificate.checkIssued(root) && certificate.verify(root.publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(issued.key))).toBe(true);
  expect(certificate.checkHost('localhost')).toBe('localhost');
  for (const address of hosts.slice(1)) expect(certificate.checkIP(address)).toBe(address);
  expect(certificate.checkIP('127.0.0.2')).toBeUndefined();
  const namesake = new X509Certificate(createAuthority('Test authority').certificate);
  expect(certificate.verify(namesake.publicKey)).toBe(false);
});

test.each(['2020-02-03T04:05:06Z', '2050-01-01T00:00:00Z'])('a certificate can end at %s', (text) => {
  const notAfter = new Date(text);
  const { certificate } = issueCertificate(authority, { commonName: 'client', notAfter });
  expect(new Date(new X509Certificate(certificate).validTo)).toEqual(notAfter);
});
