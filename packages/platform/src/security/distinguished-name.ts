import { DerTag, DerValue } from './der.ts';

/** The only ones that RFC 2253 has. Any other attribute, an e-mail address too, is printed as numbers. */
const KEYWORDS: Readonly<Record<string, string>> = {
  '2.5.4.3': 'CN',
  '2.5.4.6': 'C',
  '2.5.4.7': 'L',
  '2.5.4.8': 'ST',
  '2.5.4.9': 'STREET',
  '2.5.4.10': 'O',
  '2.5.4.11': 'OU',
  '0.9.2342.19200300.100.1.1': 'UID',
  '0.9.2342.19200300.100.1.25': 'DC',
};

const STRING_ENCODINGS: Readonly<Record<number, 'utf8' | 'latin1' | 'utf-16be'>> = {
  0x0c: 'utf8',
  0x13: 'latin1',
  0x14: 'latin1',
  0x16: 'latin1',
  0x1b: 'latin1',
  0x1e: 'utf-16be',
};

/** A certificate's subject as Java's X500Principal.getName() gives it, since Kafka's ACLs hold that text. */
export function subjectOf(certificate: Buffer): string {
  const body = new DerValue(certificate).child(0);
  const hasVersion = body.child(0).tag === DerTag.CONTEXT_0;
  return body
    .child(hasVersion ? 5 : 4)
    .children.reverse()
    .map(({ children }) => children.map(formatAttribute).join('+'))
    .join(',');
}

function formatAttribute(attribute: DerValue): string {
  const { oid } = attribute.child(0);
  const { tag, content, encoded } = attribute.child(1);
  const [keyword, encoding] = [KEYWORDS[oid], STRING_ENCODINGS[tag]];
  if (!keyword || !encoding) return `${keyword ?? oid}=#${encoded.toString('hex')}`;
  const text =
    encoding === 'utf-16be' ? new TextDecoder(encoding).decode(content) : content.toString(encoding);
  const escaped = text
    .replaceAll(/[,=+<>#;"\\]/g, '\\$&')
    .replaceAll('\0', '\\00')
    .replaceAll(/^[ \r]+|[ \r]+$/g, (blanks) => blanks.replaceAll(/[ \r]/g, '\\$&'));
  return `${keyword}=${escaped}`;
}
