import { expect, test } from 'vitest';
import { UserError } from '@odradek/platform';
import { parseConnectString } from './connect-string.ts';

test('reads several servers, IPv6, the default port and a chroot', () => {
  expect(parseConnectString(' a:1, [::1]:2 ,zk_3,[::2],/kafka/one ')).toEqual({
    servers: [
      { host: 'a', port: 1 },
      { host: '::1', port: 2 },
      { host: 'zk_3', port: 2181 },
      { host: '::2', port: 2181 },
    ],
    chroot: '/kafka/one',
  });
});

test('a lone slash is no chroot', () => {
  expect(parseConnectString('a:1/').chroot).toBe('');
});

test.each([
  '',
  '/kafka',
  ':2181',
  'a:port',
  'a:0',
  'a:70000',
  'a:1/x/',
  'a:1/x/..',
  'a:1/x,b:1/x',
  'tcp://a:1',
])('refuses "%s"', (text) => expect(() => parseConnectString(text)).toThrow(UserError));
