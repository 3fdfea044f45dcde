/** A text file as editors save it: UTF-8, UTF-16 with a byte order mark, or else Latin-1. */
export function decodeText(content: Buffer): string {
  const mark = content.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(content);
  } catch {
    return content.toString('latin1');
  }
}

/** Of either alphabet, padded or not. Undefined for anything else, of which Node would skip what it cannot read. */
export function decodeBase64(text: string): Buffer | undefined {
  const digits = /^([\w+/-]*)={0,2}$/.exec(text)?.[1];
  return digits === undefined || digits.length % 4 === 1 ? undefined : Buffer.from(digits, 'base64');
}
