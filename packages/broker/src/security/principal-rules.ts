// ssl.principal.mapping.rules: a list of DEFAULT and RULE:pattern/replacement/[L|U]. The first that matches counts.
import { messageOf, UserError } from '@odradek/platform';

/** From a certificate's subject to a user's name. Undefined if no rule matches. */
export type PrincipalMapper = (subject: string) => string | undefined;

const RULE = /\s*(?:DEFAULT|RULE:((?:\\.|[^\\/])*)\/((?:\\.|[^\\/])*)\/([LU]?))\s*(?:,|$)/gy;
/** JavaScript would take these for something else, and say nothing. */
const JAVA_ONLY_SYNTAX = /\\[AEGHQRVXZhz]|&&/;

export function parsePrincipalRules(text: string): PrincipalMapper {
  const matches = [...text.matchAll(RULE)];
  const rest = text.slice(matches.reduce((length, [whole]) => length + whole.length, 0)).trim();
  if (rest !== '')
    throw invalid(rest, 'a rule is DEFAULT or RULE:pattern/replacement/, with L or U to change case');
  const rules = matches.map(([, pattern, replacement = '', letterCase]): PrincipalMapper =>
    pattern === undefined ? (subject) => subject : compileRule(pattern, replacement, letterCase),
  );
  return (subject) => rules.reduce<string | undefined>((name, rule) => name ?? rule(subject), undefined);
}

function compileRule(pattern: string, replacement: string, letterCase: string | undefined): PrincipalMapper {
  const { source, flags } = compilePattern(pattern);
  const whole = new RegExp(`^(?:${source})$`, flags);
  const each = new RegExp(source, `${flags}g`);
  // Java writes \$ and ${name} where JavaScript writes $$ and $<name>, and has $0.
  const template = replacement.replaceAll(
    /\\(.)|\$\{(\w+)\}|\$0(?!\d)/g,
    (_, escaped?: string, name?: string) =>
      escaped === '$' ? '$$' : (escaped ?? (name === undefined ? '$&' : `$<${name}>`)),
  );
  return (subject) => {
    if (!whole.test(subject)) return undefined;
    const name = subject.replaceAll(each, template);
    return letterCase === 'L' ? name.toLowerCase() : letterCase === 'U' ? name.toUpperCase() : name;
  };
}

function compilePattern(pattern: string): RegExp {
  const unescaped = pattern.replaceAll('\\\\', '');
  const javaOnly = JAVA_ONLY_SYNTAX.exec(unescaped)?.[0];
  if (javaOnly) throw invalid(pattern, `${javaOnly} is not supported`);
  const source = pattern.replace(/^(\^?)\(\?i\)/, '$1');
  try {
    return new RegExp(source, `${source === pattern ? '' : 'i'}${/\\p/i.test(unescaped) ? 'u' : ''}`);
  } catch (error) {
    throw invalid(pattern, messageOf(error));
  }
}

function invalid(part: string, reason: string): UserError {
  return new UserError(`Invalid value "${part}" in ssl.principal.mapping.rules: ${reason}`);
}
