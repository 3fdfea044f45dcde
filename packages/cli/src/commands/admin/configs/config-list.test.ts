import { expect, test } from 'vitest';
import { parseConfigList } from './config-list.ts';

test.each([
  ['a=1, b = 2,', { a: '1', b: '2' }],
  ['a=[x,y],b=[0:1,0:2]', { a: 'x,y', b: '0:1,0:2' }],
  ['a=x,y,b=', { a: 'x,y', b: '' }],
  ['a=[k=v,l=w],b=c=d', { a: 'k=v,l=w', b: 'c=d' }],
])('%s', (text, expected) => expect(Object.fromEntries(parseConfigList(text))).toEqual(expected));
