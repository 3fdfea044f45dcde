import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const tlsFile = (name: string): string =>
  fileURLToPath(new URL(`../fixtures/tls/${name}`, import.meta.url));

export const tlsText = (name: string): string => readFileSync(tlsFile(name), 'utf8');

export const identityOf = (name: string) => ({
  key: tlsText(`${name}-key.pem`),
  cert: tlsText(`${name}.pem`),
});

/** What Java's X500Principal.getName() prints for alice.pem. */
export const ALICE_SUBJECT =
  '1.2.840.113549.1.9.1=#16056140622e63,CN=Alice,OU=Zámek+UID=7,O=Kafka\\, Inc.,C=CZ';
