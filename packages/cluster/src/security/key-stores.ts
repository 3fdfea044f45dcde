import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { UserError } from '@odradek/platform';
import type { Certificates } from '../api.ts';
import { type CertifiedKey, createAuthority, issueCertificate } from './certificates.ts';
import { readIfThere, writeInOneStep } from './secret-files.ts';

const RENEWAL_MARGIN_MS = 30 * 24 * 60 * 60 * 1000;
/** For what holds no key, so that it can be mounted into a container. */
const PUBLIC_FILE = 0o644;

/** Undefined if it is missing, or soon to expire. */
function readKeyStore(path: string): CertifiedKey | undefined {
  const text = readIfThere(path);
  if (text === undefined) return undefined;
  try {
    const certificate = new X509Certificate(text);
    const key = createPrivateKey(text).export({ type: 'pkcs8', format: 'pem' }).toString();
    const isLasting = Date.parse(certificate.validTo) > Date.now() + RENEWAL_MARGIN_MS;
    return isLasting ? { key, certificate: certificate.toString() } : undefined;
  } catch {
    throw new UserError(`${path} must hold a key and its certificate. Delete it to have it made anew.`);
  }
}

function writeKeyStore(path: string, store: CertifiedKey): CertifiedKey {
  writeInOneStep(path, store.key + store.certificate);
  return store;
}

/** A cluster's own authority, and the keys that it has certified. What is still good is kept. */
export class KeyStores {
  readonly certificates: Certificates;
  readonly #directory: string;
  readonly #authority: CertifiedKey;

  constructor(directory: string) {
    this.#directory = directory;
    const path = this.#pathOf('authority');
    // A client may trust several clusters, and finds an issuer by its name.
    const name = `Odradek local cluster ${randomBytes(4).toString('hex')}`;
    this.#authority = readKeyStore(path) ?? writeKeyStore(path, createAuthority(name));
    this.certificates = {
      caFile: join(directory, 'ca.crt'),
      clientCertificateFile: join(directory, 'client.crt'),
      clientKeyFile: join(directory, 'client.key'),
      clientKeystoreFile: this.#pathOf('client'),
    };
    const client = this.#obtain('client', []);
    writeInOneStep(this.certificates.caFile, this.#authority.certificate, PUBLIC_FILE);
    writeInOneStep(this.certificates.clientCertificateFile, client.certificate, PUBLIC_FILE);
    writeInOneStep(this.certificates.clientKeyFile, client.key);
  }

  /** The path of a PEM file with a key, and a certificate for this name and these hosts. */
  keyStoreFile(commonName: string, hosts: readonly string[] = []): string {
    this.#obtain(commonName, hosts);
    return this.#pathOf(commonName);
  }

  #obtain(commonName: string, hosts: readonly string[]): CertifiedKey {
    const path = this.#pathOf(commonName);
    const stored = readKeyStore(path);
    if (stored && this.#vouchesFor(new X509Certificate(stored.certificate), hosts)) return stored;
    return writeKeyStore(path, issueCertificate(this.#authority, { commonName, hosts }));
  }

  #vouchesFor(certificate: X509Certificate, hosts: readonly string[]): boolean {
    return (
      certificate.verify(new X509Certificate(this.#authority.certificate).publicKey) &&
      hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)))
    );
  }

  #pathOf(name: string): string {
    return join(this.#directory, `${name}.pem`);
  }
}
