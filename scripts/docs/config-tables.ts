import { BROKER_KEYS, IGNORED_KEYS, INERT_KEYS, OWN_KEYS, REFUSED_KEYS, TOPIC_KEYS } from '@odradek/broker';
import { CONVENTIONS } from '../../packages/cli/src/conventions/conventions.ts';
import { code, table } from './markdown.ts';

type Definition = (typeof BROKER_KEYS)[keyof typeof BROKER_KEYS];

/** Long values would stretch every row of a table. */
const SHORT_FORMS: Readonly<Record<string, string>> = {
  '9223372036854775807': 'no limit',
  '1.7976931348623157E308': 'no limit',
  '2147483647': 'no limit',
  [BROKER_KEYS['listener.security.protocol.map'].default]: 'each to itself',
};

const showDefault = (text: string | undefined): string => (text ? (SHORT_FORMS[text] ?? code(text)) : '');
const showKey = (key: string): string => code(key.endsWith('.') ? `${key}*` : key);

function honoured(entries: readonly [string, Definition][]): string {
  const rows = entries.map(([key, { default: fallback, isDynamic, summary }]) => [
    code(key),
    showDefault(fallback),
    isDynamic ? 'yes' : '',
    summary,
  ]);
  return table(['Key', 'Default', 'Live', 'Meaning'], rows);
}

function unsupported(groups: typeof IGNORED_KEYS): string {
  const sentence = (reason: string): string =>
    `${reason.charAt(0).toUpperCase()}${reason.slice(1)}`.replaceAll('*', '\\*');
  return groups
    .map(({ reason, keys }) => `- **${sentence(reason)}.** ${keys.map(showKey).join(', ')}`)
    .join('\n');
}

export function configTables(): Record<string, string> {
  const topicRows = Object.entries(TOPIC_KEYS).map(([key, { synonyms, default: fallback }]) => [
    code(key),
    synonyms.length > 0 ? synonyms.map((synonym) => code(synonym.key)).join(', ') : showDefault(fallback),
  ]);
  return {
    conventions: table(
      ['Images', 'Variables', 'Effect'],
      CONVENTIONS.map(({ images, variables, effect }) => [
        images,
        variables?.split(/\s+/).map(code).join(', ') ?? '',
        effect,
      ]),
    ),
    honoured: honoured(
      Object.entries(BROKER_KEYS).filter(([key]) => !(key in OWN_KEYS || key in INERT_KEYS)),
    ),
    own: honoured(Object.entries(OWN_KEYS)),
    inert: honoured(Object.entries(INERT_KEYS)),
    ignored: unsupported(IGNORED_KEYS),
    refused: unsupported(REFUSED_KEYS),
    topic: table(['Key', 'Default'], topicRows),
  };
}
