import { expect, test } from 'vitest';
import { RFC_7677 } from '../../../test/support/scram-vector.ts';
import { logInWithScram } from './sasl.ts';

const { clientFirst, serverFirst, clientFinal, serverFinal } = RFC_7677;

async function logInAgainst(...answers: string[]) {
  const sent: string[] = [];
  await logInWithScram('SCRAM-SHA-256', RFC_7677, RFC_7677.clientNonce, async (token) => {
    sent.push(token);
    return answers.shift() ?? '';
  });
  return sent;
}

test('follows the exchange in RFC 7677', async () => {
  expect(await logInAgainst(serverFirst, serverFinal)).toEqual([clientFirst, clientFinal]);
});

test.each([
  ['signature', serverFirst, serverFinal.replace('6', '7')],
  ['signature', serverFirst, ''],
  ['nonce', serverFirst.replace('r=r', 'r=x'), serverFinal],
  ['nonce', 'nonsense', serverFinal],
  ['1 SCRAM iterations', serverFirst.replace('4096', '1'), serverFinal],
  ['4096000 SCRAM iterations', `${serverFirst}000`, serverFinal],
])('distrusts a broker over its %s', async (reason, first, final) => {
  await expect(logInAgainst(first, final)).rejects.toThrow(reason);
});
