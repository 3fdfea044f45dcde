import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import type { BytesView } from '../query-messages.ts';

/** Control characters other than white space. A page draws them as nothing, or all alike. */
const UNPRINTABLE = /[^\P{Cc}\t\n\r]/u;
const INTEGER_SIZES = [1, 2, 4, 8];

/** At most `limitBytes` of them, and never part of a character. */
export function viewBytes(bytes: Buffer, limitBytes: number, isHex = false): BytesView {
  const sizeBytes = bytes.length;
  const head = bytes.subarray(0, limitBytes);
  if (!isHex && isUtf8(bytes)) {
    const content = new StringDecoder().write(head);
    if (!UNPRINTABLE.test(content))
      return { content, isHex: false, sizeBytes, shownBytes: Buffer.byteLength(content) };
  }
  const integer = readInteger(bytes);
  return { content: head.toString('hex'), isHex: true, sizeBytes, shownBytes: head.length, integer };
}

/** Big-endian and signed, but a lone byte is 0 to 255. */
export function readInteger(bytes: Buffer): string | undefined {
  if (!INTEGER_SIZES.includes(bytes.length)) return undefined;
  const unsigned = BigInt(`0x${bytes.toString('hex')}`);
  return String(bytes.length === 1 ? unsigned : BigInt.asIntN(bytes.length * 8, unsigned));
}
