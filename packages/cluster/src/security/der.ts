// As much of ASN.1's distinguished encoding as a certificate needs. Node signs, but builds no certificate.

const CONTEXT_SPECIFIC = 0x80;
const CONSTRUCTED = 0x20;
/** From this year on, a time is written with its century. */
const FIRST_GENERALIZED_YEAR = 2050;

function digits(value: number, base: number): number[] {
  return value < base ? [value] : [...digits(Math.floor(value / base), base), value % base];
}

function element(tag: number, ...parts: readonly Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const length = digits(content.length, 256);
  const header = content.length < 128 ? [tag, content.length] : [tag, 0x80 | length.length, ...length];
  return Buffer.concat([Buffer.from(header), content]);
}

export const TRUE = element(0x01, Buffer.of(0xff));
/** `bytes` are big-endian, in two's complement and without padding. */
export const integer = (bytes: Uint8Array): Buffer => element(0x02, bytes);
export const bitString = (bytes: Uint8Array, unusedBits = 0): Buffer =>
  element(0x03, Buffer.of(unusedBits), bytes);
export const octetString = (bytes: Uint8Array): Buffer => element(0x04, bytes);
export const utf8String = (text: string): Buffer => element(0x0c, Buffer.from(text));
export const sequence = (...items: readonly Uint8Array[]): Buffer => element(0x30, ...items);
export const set = (item: Uint8Array): Buffer => element(0x31, item);

/** Wraps an element in a numbered tag. */
export const explicit = (number: number, item: Uint8Array): Buffer =>
  element(CONTEXT_SPECIFIC | CONSTRUCTED | number, item);
/** Gives bytes a numbered tag in place of their type's. */
export const implicit = (number: number, bytes: Uint8Array): Buffer =>
  element(CONTEXT_SPECIFIC | number, bytes);

export function objectId(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  const bytes = [first * 40 + second, ...rest].flatMap((arc) =>
    digits(arc, 128).map((digit, index, all) => (index < all.length - 1 ? digit | 0x80 : digit)),
  );
  return element(0x06, Buffer.from(bytes));
}

export function time(date: Date): Buffer {
  const text = `${date.toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return date.getUTCFullYear() < FIRST_GENERALIZED_YEAR
    ? element(0x17, Buffer.from(text.slice(2)))
    : element(0x18, Buffer.from(text));
}
