// The text of Kafka's sasl.jaas.config, and JAAS files. They hold passwords, so no message here quotes a value.
import { UserError } from '../errors.ts';

export interface JaasEntry {
  /** The Java class, such as org.apache.kafka.common.security.plain.PlainLoginModule. */
  readonly loginModule: string;
  readonly options: ReadonlyMap<string, string>;
}

interface Token {
  readonly kind: 'text' | '=' | ';' | '{' | '}';
  readonly text: string;
}

export const LOGIN_MODULES = {
  PLAIN: 'org.apache.kafka.common.security.plain.PlainLoginModule',
  SCRAM: 'org.apache.kafka.common.security.scram.ScramLoginModule',
  OAUTHBEARER: 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule',
} as const;

/** A backslash before white space is left from a continued line, as when YAML has folded the lines. */
const tokenPattern = (marks: string): RegExp =>
  new RegExp(
    String.raw`\s+|\\(?!\S)|//.*|/\*[^]*?\*/|([${marks}])|"((?:\\[^]|[^"\\])*)"|'((?:\\[^]|[^'\\])*)'|((?:[^\s${marks}"'\\]|\\(?=\S))+)|[^]`,
    'g',
  );
const VALUE_TOKEN = tokenPattern('=;');
const FILE_TOKEN = tokenPattern('=;{}');
const CONTROL_FLAG = /^(?:required|requisite|sufficient|optional)$/i;
const ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Parses `MODULE required name="value" ...;`. `key` names the setting in a UserError. */
export function parseJaas(text: string, key = 'sasl.jaas.config'): JaasEntry {
  const tokens = tokenize(text, key);
  const entry = takeEntry(tokens, key, 'it must end with a semicolon; in a file, continue a line with \\');
  if (tokens.length > 0) throw invalid(key, 'it must have one login module, and end at its semicolon');
  return entry;
}

/** Parses `Name { ENTRY; ENTRY; }; ...`, and gives the entries of each section. */
export function parseJaasFile(text: string, path: string): ReadonlyMap<string, readonly JaasEntry[]> {
  const sections = new Map<string, JaasEntry[]>();
  const tokens = tokenize(text, path, FILE_TOKEN);
  while (tokens.length > 0) {
    const [name, brace] = tokens.splice(0, 2);
    if (name?.kind !== 'text' || brace?.kind !== '{')
      throw invalid(
        path,
        `section ${sections.size + 1} must begin with a name and {; a comment begins with //`,
      );
    const place = `${name.text} in ${path}`;
    if (sections.has(name.text)) throw invalid(place, 'there are two sections of this name');
    const end = tokens.findIndex(({ kind }) => kind === '}');
    if (end < 0) throw invalid(place, 'it must end with };');
    const body = tokens.splice(0, end);
    tokens.splice(0, tokens[1]?.kind === ';' ? 2 : 1);
    const entries: JaasEntry[] = [];
    while (body.length > 0) entries.push(takeEntry(body, place, 'its last option must end with a semicolon'));
    sections.set(name.text, entries);
  }
  return sections;
}

/** The text that `parseJaas` reads. */
export function formatJaas({ loginModule, options }: JaasEntry): string {
  return `${loginModule} required ${formatJaasOptions(options)};`;
}

export function formatJaasOptions(options: ReadonlyMap<string, string>): string {
  const quote = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&')}"`;
  return Array.from(options, ([name, text]) => `${quote(name)}=${quote(text)}`).join(' ');
}

/** Any other module would decide who a client is, in a way that is not known here. */
export function checkLoginModule(loginModule: string, place: string): void {
  if (Object.values<string>(LOGIN_MODULES).includes(loginModule)) return;
  const name = /^[\w.$]+Module$/.test(loginModule) ? `the login module ${loginModule}` : 'its login module';
  throw new UserError(
    `${place}: ${name} is not supported; there are only Kafka's PlainLoginModule, ScramLoginModule and OAuthBearerLoginModule, by their full names`,
  );
}

/** Removes the first entry from `tokens`. */
function takeEntry(tokens: Token[], key: string, unendedReason: string): JaasEntry {
  const [loginModule, flag] = tokens.splice(0, 2);
  if (loginModule?.kind !== 'text' || !CONTROL_FLAG.test(flag?.text ?? ''))
    throw invalid(key, 'it must begin with a login module and the word "required"');
  const end = tokens.findIndex(({ kind }) => kind === ';');
  if (end < 0) throw invalid(key, unendedReason);
  return { loginModule: loginModule.text, options: optionsOf(tokens.splice(0, end + 1).slice(0, -1), key) };
}

/** Parses `name="value" ...` alone, with or without a semicolon at the end. */
export function parseJaasOptions(text: string, key: string): ReadonlyMap<string, string> {
  const tokens = tokenize(text, key);
  return optionsOf(tokens.at(-1)?.kind === ';' ? tokens.slice(0, -1) : tokens, key);
}

function optionsOf(tokens: readonly Token[], key: string): Map<string, string> {
  const options = new Map<string, string>();
  for (let index = 0; index < tokens.length; index += 3) {
    const [name, equals, value] = tokens.slice(index, index + 3);
    if (name?.kind !== 'text' || equals?.kind !== '=' || value?.kind !== 'text')
      throw invalid(key, `option ${index / 3 + 1} is not of the form name="value"`);
    options.set(name.text, value.text);
  }
  return options;
}

function tokenize(text: string, key: string, pattern = VALUE_TOKEN): Token[] {
  return [...text.matchAll(pattern)].flatMap(([whole, mark, doubleQuoted, singleQuoted, word]): Token[] => {
    const quoted = doubleQuoted ?? singleQuoted;
    if (quoted !== undefined) return [{ kind: 'text', text: unescape(quoted) }];
    if (mark === '=' || mark === ';' || mark === '{' || mark === '}') return [{ kind: mark, text: mark }];
    if (whole === '"' || whole === "'") throw invalid(key, 'a quote is not closed');
    // Taken as typed, the quotes would become part of a password.
    if (word && /[\u2018\u2019\u201c\u201d]/.test(word))
      throw invalid(key, 'it has typographic quotes; use "');
    return word === undefined ? [] : [{ kind: 'text', text: word }];
  });
}

/** As Java's StreamTokenizer does. */
function unescape(quoted: string): string {
  return quoted.replaceAll(/\\([0-3][0-7]{2}|[0-7]{1,2}|[^])/g, (_, escape: string) =>
    /^[0-7]/.test(escape) ? String.fromCharCode(parseInt(escape, 8)) : (ESCAPES[escape] ?? escape),
  );
}

function invalid(key: string, reason: string): UserError {
  return new UserError(`Invalid value for ${key}: ${reason}`);
}
