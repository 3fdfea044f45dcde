// node-forge, for what Node's crypto lacks: ASN.1, building a certificate, and PKCS#12's ciphers.
// It holds bytes in Latin-1 strings.
import type forge from 'node-forge';
import { load } from '../node/lazy.ts';

export type Asn1 = forge.asn1.Asn1;

export const loadForge = (): typeof forge => load('node-forge') as typeof forge;
/** A tenth of the library, and all that a TLS listener needs. */
const asn1 = (): typeof forge.asn1 => load('node-forge/lib/asn1.js') as typeof forge.asn1;

export const fromDer = (bytes: Buffer): Asn1 =>
  asn1().fromDer(bytes.toString('latin1'), { parseAllBytes: false, decodeBitStrings: false } as never);
export const toDer = (value: Asn1): Buffer => Buffer.from(asn1().toDer(value).getBytes(), 'latin1');
export const childrenOf = ({ value }: Asn1): Asn1[] => (Array.isArray(value) ? value : []);
export const oidOf = (value: Asn1): string => asn1().derToOid(contentOf(value).toString('latin1'));

/** BER may cut a string into pieces. */
export function contentOf({ value }: Asn1): Buffer {
  return Array.isArray(value) ? Buffer.concat(value.map(contentOf)) : Buffer.from(value, 'latin1');
}

/** Goes down through the children at these positions. */
export function childAt(parent: Asn1, ...positions: number[]): Asn1 {
  return positions.reduce((value, position) => {
    const child = childrenOf(value)[position];
    if (!child) throw new Error('a field is missing');
    return child;
  }, parent);
}
