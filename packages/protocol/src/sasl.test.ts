import { expect, onTestFinished, test } from 'vitest';
import { clientProof, isProofValid, saltPassword, SCRAM, scramCredential, serverSignature } from './sasl.ts';

test('computes the proof and the signature in section 5 of RFC 5802', async () => {
  // The RFC's example uses SHA-1, which no broker offers.
  const mechanism = 'SCRAM-SHA-1' as never;
  Reflect.set(SCRAM, mechanism, { digest: 'sha1', keyBytes: 20 });
  onTestFinished(() => void Reflect.deleteProperty(SCRAM, mechanism));

  const nonce = 'fyko+d2lbbFgONRv9qkxdawL3rfcNHYJY1ZVvWVs7j';
  const transcript = `n=user,r=fyko+d2lbbFgONRv9qkxdawL,r=${nonce},s=QSXCR+Q6sek8bf92,i=4096,c=biws,r=${nonce}`;
  const salt = Buffer.from('QSXCR+Q6sek8bf92', 'base64');
  const saltedPassword = await saltPassword(mechanism, 'pencil', salt, 4096);
  const credential = scramCredential(mechanism, { salt, saltedPassword, iterations: 4096 });
  const proof = clientProof(mechanism, saltedPassword, transcript);

  expect(proof.toString('base64')).toBe('v0X8v3Bz2T0CJGbJQyF0X+HI4Ts=');
  expect(isProofValid(mechanism, credential, transcript, proof)).toBe(true);
  expect(serverSignature(mechanism, credential, transcript).toString('base64')).toBe(
    'rmF9pqV8S7suAoZWja4dJRkFsKQ=',
  );
});
