import { expect, test } from 'vitest';
import { formatJaas, parseJaas, parseJaasFile, parseJaasOptions } from './jaas.ts';

test('reads the quotes, escapes and comments that Kafka reads', () => {
  const { loginModule, options } = parseJaas(String.raw`a.PlainLoginModule REQUIRED // the users
    user_a="x;y=z // \"q\" \\" /* none */ user_b = 'it"s' user_c=bare-word "user_d@e f"="\101\t";`);
  expect(loginModule).toBe('a.PlainLoginModule');
  expect(Object.fromEntries(options)).toEqual({
    user_a: 'x;y=z // "q" \\',
    user_b: 'it"s',
    user_c: 'bare-word',
    'user_d@e f': 'A\t',
  });
  expect([...parseJaasOptions('a="1" b="2"', 'key').keys()]).toEqual(['a', 'b']);
});

test.each([
  ['M required user_a="secret"', 'must end with a semicolon'],
  ['M user_a="secret";', 'must begin with a login module'],
  ['M required user_a="secret;', 'a quote is not closed'],
  ['M required user_a=“secret”;', 'typographic quotes'],
  ['M required user_a=my secret;', 'option 2 is not of the form'],
  ['M required; N required user_a="secret";', 'one login module'],
])('refuses %s without quoting it', (text, message) => {
  expect(() => parseJaas(text)).toThrow(message);
  expect(() => parseJaas(text)).not.toThrow('secret');
});

test.each([' \\\n  ', ' \\\r\n', ' \\ ', '\\\n'])('reads lines that are continued by %j', (joint) => {
  const { options } = parseJaas(['M required', 'a="1\\ 2"', 'b=x\\y', ';', ''].join(joint));
  expect(Object.fromEntries(options)).toEqual({ a: '1 2', b: 'x\\y' });
});

test('reads what it writes', () => {
  const entry = { loginModule: 'M', options: new Map([['user_a b', '"\\n; // \n']]) };
  expect(parseJaas(formatJaas(entry))).toEqual(entry);
});

test('reads the sections of a file', () => {
  const sections = parseJaasFile('// users\na.Server{M required x="}";N optional;};\nEmpty {\n}\n', 'f');
  expect(Object.fromEntries(sections)).toEqual({
    'a.Server': [
      { loginModule: 'M', options: new Map([['x', '}']]) },
      { loginModule: 'N', options: new Map() },
    ],
    Empty: [],
  });
});

test.each([
  ['A { M required a="secret" };', 'A in f: its last option must end with a semicolon'],
  ['A { M required a="secret";', 'A in f: it must end with };'],
  ['A { M required; }; A { M required a="secret"; };', 'two sections'],
  ['# secret\nA { M required; };', 'section 1 must begin with a name and {'],
  ['A { M required; a="secret"; };', 'must begin with a login module'],
])('refuses the file %j without quoting it', (text, message) => {
  expect(() => parseJaasFile(text, 'f')).toThrow(message);
  expect(() => parseJaasFile(text, 'f')).not.toThrow('secret');
});
