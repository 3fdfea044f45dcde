// The text of Kafka's sasl.jaas.config. It holds passwords, so no message here quotes any of it.
import { UserError } from '../errors.ts';

export interface JaasEntry {
  /** The Java class, such as org.apache.kafka.common.security.plain.PlainLoginModule. */
  readonly loginModule: string;
  readonly options: ReadonlyMap<string, string>;
}

interface Token {
  readonly kind: 'text' | '=' | ';';
  readonly text: string;
}

const TOKEN = /\s+|\/\/.*|\/\*[^]*?\*\/|([=;])|"((?:\\[^]|[^"\\])*)"|'((?:\\[^]|[^'\\])*)'|([^\s=;"']+)|[^]/g;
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
  const [loginModule, flag, ...rest] = tokenize(text, key);
  if (loginModule?.kind !== 'text' || !CONTROL_FLAG.test(flag?.text ?? ''))
    throw invalid(key, 'it must begin with a login module and the word "required"');
  const end = rest.findIndex(({ kind }) => kind === ';');
  if (end < 0) throw invalid(key, 'it must end with a semicolon; in a file, continue a line with \\');
  if (end < rest.length - 1) throw invalid(key, 'it must have one login module, and end at its semicolon');
  return { loginModule: loginModule.text, options: optionsOf(rest.slice(0, end), key) };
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

function tokenize(text: string, key: string): Token[] {
  return [...text.matchAll(TOKEN)].flatMap(([whole, mark, doubleQuoted, singleQuoted, word]): Token[] => {
    const quoted = doubleQuoted ?? singleQuoted;
    if (quoted !== undefined) return [{ kind: 'text', text: unescape(quoted) }];
    if (mark === '=' || mark === ';') return [{ kind: mark, text: mark }];
    if (whole === '"' || whole === "'") throw invalid(key, 'a quote is not closed');
    // Taken as typed, the quotes would become part of a password.
    if (word && /[‘’“”]/.test(word)) throw invalid(key, 'it has typographic quotes; use "');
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
