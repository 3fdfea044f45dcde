// As much of ASN.1's DER as it takes to read a certificate's subject and a PKCS#12 file.

export const DerTag = { OCTET_STRING: 0x04, SEQUENCE: 0x30, CONTEXT_0: 0xa0 } as const;

const LONG_FORM = 0x80;
const MAX_LENGTH_BYTES = 4;

export class DerError extends Error {}

export class DerValue {
  readonly tag: number;
  /** With its tag and length. */
  readonly encoded: Buffer;
  readonly content: Buffer;

  /** Reads the value with which `bytes` begins. */
  constructor(bytes: Buffer) {
    const [tag, first] = bytes;
    if (tag === undefined || first === undefined) throw new DerError('it is cut short');
    const lengthBytes = first < LONG_FORM ? 0 : first - LONG_FORM;
    if (first === LONG_FORM || lengthBytes > MAX_LENGTH_BYTES) throw new DerError('it is not in DER');
    const start = 2 + lengthBytes;
    if (start > bytes.length) throw new DerError('it is cut short');
    const end = start + (lengthBytes === 0 ? first : bytes.readUIntBE(2, lengthBytes));
    if (end > bytes.length) throw new DerError('it is cut short');
    this.tag = tag;
    this.encoded = bytes.subarray(0, end);
    this.content = bytes.subarray(start, end);
  }

  /** The values inside a sequence, a set, an explicit tag, or an octet string that wraps DER. */
  get children(): DerValue[] {
    const children: DerValue[] = [];
    for (let rest = this.content; rest.length > 0;) {
      const child = new DerValue(rest);
      children.push(child);
      rest = rest.subarray(child.encoded.length);
    }
    return children;
  }

  child(index: number): DerValue {
    const child = this.children[index];
    if (!child) throw new DerError('a field is missing');
    return child;
  }

  get integer(): number {
    return this.content.reduce((sum, byte) => sum * 256 + byte, 0);
  }

  /** An object identifier, with dots. */
  get oid(): string {
    const arcs: bigint[] = [];
    let arc = 0n;
    for (const byte of this.content) {
      arc = (arc << 7n) | BigInt(byte & 0x7f);
      if (byte & 0x80) continue;
      arcs.push(arc);
      arc = 0n;
    }
    const [firstTwo = 0n, ...rest] = arcs;
    const first = firstTwo < 80n ? firstTwo / 40n : 2n;
    return [first, firstTwo - first * 40n, ...rest].join('.');
  }
}
