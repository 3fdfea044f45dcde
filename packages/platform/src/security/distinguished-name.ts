import { type Asn1, childAt, childrenOf, contentOf, fromDer, oidOf, toDer } from './forge.ts';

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

const UTF8_STRING = 0x0c;
/** UTF-8, printable, teletex, IA5, general and BMP strings. Forge gives all but the first as text. */
const STRING_TYPES: readonly number[] = [UTF8_STRING, 0x13, 0x14, 0x16, 0x1b, 0x1e];

/** A certificate's subject as Java's X500Principal.getName() gives it, since Kafka's ACLs hold that text. */
export function subjectOf(certificate: Buffer): string {
  const body = childAt(fromDer(certificate), 0);
  const hasVersion = childAt(body, 0).constructed;
  return childrenOf(childAt(body, hasVersion ? 5 : 4))
    .map((name) => childrenOf(name).map(formatAttribute).join('+'))
    .reverse()
    .join(',');
}

function formatAttribute(attribute: Asn1): string {
  const [oid, field] = [oidOf(childAt(attribute, 0)), childAt(attribute, 1)];
  const keyword = KEYWORDS[oid];
  const type: number = field.type;
  if (!keyword || !STRING_TYPES.includes(type) || typeof field.value !== 'string')
    return `${keyword ?? oid}=#${toDer(field).toString('hex')}`;
  const text = type === UTF8_STRING ? contentOf(field).toString() : field.value;
  const escaped = text
    .replaceAll(/[,=+<>#;"\\]/g, '\\$&')
    .replaceAll('\0', '\\00')
    .replaceAll(/^[ \r]+|[ \r]+$/g, (blanks) => blanks.replaceAll(/[ \r]/g, '\\$&'));
  return `${keyword}=${escaped}`;
}
