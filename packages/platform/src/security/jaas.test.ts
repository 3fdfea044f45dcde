import { expect, test } from 'vitest';
import { parseJaas, parseJaasOptions } from './jaas.ts';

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
