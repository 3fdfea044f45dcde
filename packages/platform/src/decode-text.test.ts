import { expect, it } from 'vitest';
import { decodeBase64 } from './decode-text.ts';

it('reads base64 whole, or not at all', () => {
  const hexOf = (text: string) => decodeBase64(text)?.toString('hex');
  expect(['', '+/8=', '-_8', 'YQ=='].map(hexOf)).toEqual(['', 'fbff', 'fbff', '61']);
  expect(['a', 'hello', 'YQ==YQ==', 'a b'].filter((text) => decodeBase64(text))).toEqual([]);
});
