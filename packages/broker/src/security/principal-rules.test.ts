import { expect, test } from 'vitest';
import { parsePrincipalRules } from './principal-rules.ts';

const RULES =
  String.raw`RULE:^CN=(.*?),OU=ServiceUsers.*$/$1/,
  RULE:^CN=(.*?),OU=(.*?),O=(.*?)$/$1@$2/L, RULE:(?i)^cn=([a-z]{2,3})\/(?<host>.*)$/$` +
  String.raw`{host}\/\$$1$7/U`;

test.each([
  [RULES, 'CN=Loader,OU=ServiceUsers,O=X', 'Loader'],
  [RULES, 'CN=Ann,OU=Admin,O=X', 'ann@admin'],
  [RULES, 'CN=db/west', 'WEST/$DB$7'],
  [RULES, 'UID=7', undefined],
  [`${RULES},DEFAULT`, 'UID=7', 'UID=7'],
  ['RULE:CN=a/b/', 'CN=admin', undefined],
  [String.raw`RULE:^CN=(\p{L}+)$/<$0>/`, 'CN=Zámek', '<CN=Zámek>'],
])('maps by the first rule that matches the whole subject (%#)', (rules, subject, user) => {
  expect(parsePrincipalRules(rules)(subject)).toBe(user);
});

test.each(['default', 'RULE:a/b', 'RULE:a/b/X', 'DEFAULT DEFAULT', 'RULE:(a/b/', String.raw`RULE:\Aa/b/`])(
  'refuses %s',
  (rules) => expect(() => parsePrincipalRules(rules)).toThrow('in ssl.principal.mapping.rules'),
);
