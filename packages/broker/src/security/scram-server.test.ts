import { clientProof, saltPassword, scramCredential } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { RFC_7677 } from '../../../../test/support/scram-vector.ts';
import { scramServer } from './scram-server.ts';

const mechanism = 'SCRAM-SHA-256';
const { salt, serverNonce, clientNonce, clientFirst, serverFirst, clientFinal, serverFinal } = RFC_7677;
const saltedPassword = await saltPassword(mechanism, RFC_7677.password, salt, 4096);
const credential = scramCredential(mechanism, { salt, saltedPassword, iterations: 4096 });

function start(users = new Map([['user', credential]]), nonce = serverNonce, decoyKey = 'key') {
  return scramServer({ mechanism, credentialOf: (user) => users.get(user), serverNonce: nonce, decoyKey });
}

/** With a proof that is right for whatever the messages say. */
function logIn(header: string, name: string, finalWithoutProof: string, server = start()) {
  const bare = `n=${name},r=${clientNonce}`;
  const transcript = [bare, server(header + bare).token, finalWithoutProof].join();
  return server(
    `${finalWithoutProof},p=${clientProof(mechanism, saltedPassword, transcript).toString('base64')}`,
  );
}
const nonce = clientNonce + serverNonce;

test('follows the exchange in RFC 7677', () => {
  const server = start();
  expect(server(clientFirst)).toEqual({ outcome: 'continue', token: serverFirst });
  expect(server(clientFinal)).toEqual({ outcome: 'success', token: serverFinal, user: 'user' });
});

test('reads a name with the escapes of RFC 5802', () => {
  const server = start(new Map([['a,b=2C', credential]]));
  expect(logIn('n,,', 'a=2Cb=3D2C', `c=biws,r=${nonce}`, server)).toMatchObject({ user: 'a,b=2C' });
});

test.each([
  ['success', "old librdkafka's doubled nonce", 'n,,', `c=biws,r=${clientNonce}${nonce}`],
  ['success', 'a client that could bind channels', 'y,,', `c=eSws,r=${nonce}`],
  ['success', 'acting as itself', 'n,a=user,', `c=${btoa('n,a=user,')},r=${nonce}`],
  ['failure', 'acting as another', 'n,a=admin,', `c=${btoa('n,a=admin,')},r=${nonce}`],
  ['failure', 'a header that was changed on the way', 'n,,', `c=eSws,r=${nonce}`],
  ['failure', 'another nonce', 'n,,', `c=biws,r=${clientNonce}`],
])('gives %s for %s', (outcome, _name, header, final) => {
  expect(logIn(header, 'user', final).outcome).toBe(outcome);
});

test('refuses a replay, a wrong or short proof, and a user who was deleted meanwhile', () => {
  const finish = (final: string, server = start(), meanwhile = () => {}) => {
    server(clientFirst);
    meanwhile();
    return server(final).outcome;
  };
  const users = new Map([['user', credential]]);
  expect([
    finish(clientFinal, start(users, 'fresh')),
    finish(clientFinal.replace('p=d', 'p=e')),
    finish(clientFinal.slice(0, -8)),
    finish(clientFinal, start(users), () => users.clear()),
  ]).toEqual(Array(4).fill('failure'));
});

test.each([
  '',
  'n,,n=,r=x',
  'p=tls-unique,,n=user,r=x',
  'n,,m=must,n=user,r=x',
  `n,,n=user,r=${'x'.repeat(9000)}`,
])('refuses a malformed first message (%#)', (token) => expect(start()(token).outcome).toBe('failure'));

test('gives an unknown user a challenge like any other, and the same one each time', () => {
  const challenge = (name: string, server = start()) => server(`n,,n=${name},r=x`).token;
  expect(atob(/s=(.*),i=4096$/.exec(challenge('nobody'))[1])).toMatch(/^[\da-z]{23,26}$/);
  expect(challenge('nobody')).toBe(challenge('nobody'));
  expect(challenge('nobody')).not.toBe(challenge('no one'));
  expect(challenge('nobody')).not.toBe(challenge('nobody', start(undefined, undefined, 'another key')));
  expect(logIn('n,,', 'nobody', `c=biws,r=${nonce}`)).toEqual({
    outcome: 'failure',
    reason: 'there is no such user',
  });
});
