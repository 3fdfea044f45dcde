import { describe, expect, it } from 'vitest';
import { parseOverrides, parsePropertiesFile } from './sources.ts';

const parse = (content) => parsePropertiesFile('server.properties', Buffer.from(content));
const CLEAN = 'broker.id=1\nlog.dirs=/données/a,/b\n';

describe('a properties file', () => {
  it.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['a byte order mark', `\ufeff${CLEAN}`],
    ['colons', CLEAN.replaceAll('=', ': ')],
    ['spaces', '  broker.id = 1\n\tlog.dirs /données/a,/b'],
    ['comments', `# C:\\kafka\n! too\n\n${CLEAN}`],
    ['a continuation line', CLEAN.replace(',', ',\\\r\n    ')],
    ['a Unicode escape', CLEAN.replace('é', '\\u00e9')],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
    ['Latin-1', Buffer.from(CLEAN, 'latin1')],
  ])('reads the same with %s', (_name, content) => {
    expect(parse(content)).toEqual({ 'broker.id': '1', 'log.dirs': '/données/a,/b' });
  });

  it.each([
    'C:\\users\\kafka',
    'C:\\kafka\\logs',
    'data\\new',
    '.\\user',
    '.\\logs',
    'a,\\\r\n  data\\kafka',
  ])('explains the backslashes in %s', (path) => {
    expect(() => parse(`log.dirs=${path}`)).toThrow(/write a path with \//);
  });

  it('takes doubled backslashes', () => {
    expect(parse('log.dirs=C:\\\\kafka\\\\logs')).toEqual({ 'log.dirs': 'C:\\kafka\\logs' });
  });
});

it('splits an override at its first equals sign', () => {
  expect(parseOverrides(['cluster.secret=a=b', 'broker.rack='])).toEqual({
    'cluster.secret': 'a=b',
    'broker.rack': '',
  });
  expect(() => parseOverrides(['broker.id'])).toThrow(/key=value/);
});
