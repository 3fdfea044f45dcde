import { expect, it } from 'vitest';
import { repeatCommand } from './repeat.ts';

it.each([
  ['--sasl-user alice=x', '--sasl-user alice=SECRET'],
  ['--sasl-user=alice=x', '--sasl-user=alice=SECRET'],
  ['--override=ssl.key.password=x', '--override=ssl.key.password=SECRET'],
  ['-- app --password=x', '-- app --password=SECRET'],
  ['-- app --api-key x -v', '-- app --api-key SECRET -v'],
  ['-- env DB_PASSWORD=x app', '-- env DB_PASSWORD=SECRET app'],
  ['-- app postgres://me:x@db/shop', '-- app postgres://me:SECRET@db/shop'],
  ['--match=header:token --output token', '--match=header:token --output token'],
])('prints %s as %s', (given, printed) => {
  expect(repeatCommand(given.split(' '))).toBe(`odradek check ${printed}`);
});
