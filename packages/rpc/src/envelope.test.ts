import { expect, test } from 'vitest';
import { decodeEnvelope, encodeEnvelope } from './envelope.ts';

test.each([
  { kind: 'request', method: 'Echo' },
  { kind: 'request', id: 0, method: { toString: 0 } },
  { kind: 'notice' },
  { kind: 'response', id: '0' },
  { kind: 'error', id: 0, message: { toString: 0 } },
  { kind: 'rumour', id: 0 },
])('refuses %j', (envelope) => {
  expect(() => decodeEnvelope(Buffer.concat(encodeEnvelope(envelope)))).toThrow('lacks a field');
});
