import { NetworkError, silentLogger } from '@odradek/platform';
import { ErrorCode, MetadataApi } from '@odradek/protocol';
import { describe, expect, test } from 'vitest';
import {
  AUDIENCE,
  ISSUER,
  SigningKey,
  unsignedToken,
} from '../../../../../test/support/identity-provider.ts';
import { CLOSE_CONNECTION } from '../../apis/handler.ts';
import { loadListenerSecurity, withTokenValidators } from '../listener-security.ts';
import { SaslSession } from '../sasl-session.ts';
import { oauthServer } from './oauth-server.ts';

const START_MS = 1_800_000_000_000;
const NOW = START_MS / 1000;
const SIGNED = {
  'sasl.oauthbearer.jwks.endpoint.url': 'https://issuer.example/jwks?key=secret',
  'sasl.oauthbearer.expected.issuer': ISSUER,
  'sasl.oauthbearer.expected.audience': `other,${AUDIENCE}`,
};
const UNSIGNED = { 'sasl.oauthbearer.allow.unsigned.tokens': 'true' };
const INVALID = '{"status":"invalid_token"}';
const [first, second] = [new SigningKey('first'), new SigningKey('second')];
const tokenOf = (key: SigningKey, claims = {}) => key.token({ exp: NOW + 86_400, ...claims }, START_MS);

/** Signatures are checked on other threads, so nothing could step a manual clock. Each wait passes at once. */
function leapingClock() {
  const clock = {
    elapsedMs: 0,
    nowMs: () => START_MS + clock.elapsedMs,
    monotonicMs: () => clock.elapsedMs,
    schedule(delayMs, callback) {
      clock.elapsedMs += delayMs;
      queueMicrotask(callback);
    },
  };
  return clock;
}

async function open(properties: object, changes = {}) {
  const clock = leapingClock();
  const provider = { keys: [first], status: 200, failuresLeft: 0, fetchedAtMs: [], ...changes };
  const body = () => provider.body ?? JSON.stringify({ keys: provider.keys.map(({ jwk }) => jwk) });
  const getHttp = async () => {
    provider.fetchedAtMs.push(clock.elapsedMs);
    if (provider.failuresLeft-- > 0) throw new NetworkError('ECONNREFUSED', 'refused');
    return { status: provider.status, body: body() };
  };
  const disk = {
    readFile: (path) => (path.endsWith('my keys.json') ? Buffer.from(`\ufeff${body()}`) : undefined),
  };
  const host = { clock, disk, network: { getHttp }, logger: silentLogger };
  const listeners = [{ name: 'MY', securityProtocol: 'SASL_PLAINTEXT' }];
  const security = loadListenerSecurity(host, listeners, {
    'sasl.enabled.mechanisms': 'OAUTHBEARER',
    ...properties,
  });
  const settings = (await withTokenValidators(host, security)).get('MY').sasl;
  const events = [];
  const record = (event) => void events.push(event);
  const session = new SaslSession({
    clock,
    settings,
    dispatcher: { dispatch: () => 'served' },
    reporter: { count: record, fail: record },
    createServer: () => oauthServer(settings.validateToken),
    close() {},
  });
  const logIn = (token: string) => {
    void session.handshake('OAUTHBEARER', 1);
    return session.authenticate(Buffer.from(`n,,\x01auth=Bearer ${token}\x01\x01`));
  };
  const ask = () =>
    session.dispatch(Buffer.from([0, MetadataApi.key, 0, 0, 0, 0, 0, 0]), undefined, clock.elapsedMs);
  const userOf = async (token: string) => (await settings.validateToken(token)).user;
  return { clock, provider, session, events, logIn, ask, userOf };
}

test.each([
  [{}, {}, 'needs either'],
  [{ ...SIGNED, ...UNSIGNED }, {}, 'needs either'],
  [{ ...SIGNED, 'sasl.oauthbearer.expected.issuer': '' }, {}, 'needs sasl.oauthbearer.expected.issuer'],
  [{ ...SIGNED, 'sasl.oauthbearer.expected.audience': ',' }, {}, 'needs sasl.oauthbearer.expected.audience'],
  [{ ...SIGNED, 'sasl.oauthbearer.jwks.endpoint.url': '/etc/keys' }, {}, 'http, https or file URL'],
  [{ ...SIGNED, 'sasl.oauthbearer.jwks.endpoint.url': 'file:///c:/absent' }, {}, 'no such file'],
  [{ ...SIGNED, 'sasl.oauthbearer.jwt.validator.class': 'com.example.Mine' }, {}, 'Java plug-ins'],
  [SIGNED, { status: 404 }, 'https://issuer.example/jwks: its server answered with status 404'],
  [SIGNED, { body: '<html>' }, 'not a JSON Web Key Set'],
  [SIGNED, { failuresLeft: Infinity }, 'refused'],
])('a broker does not start with %j and %j', async (properties, provider, message) => {
  await expect(open(properties, provider)).rejects.toThrow(message);
});

describe('a signed token', () => {
  const forged = (alg: string) =>
    tokenOf(first).replace(
      /^[^.]+/,
      Buffer.from(JSON.stringify({ alg, kid: 'first' })).toString('base64url'),
    );

  test.each([
    ['has expired', tokenOf(first, { exp: NOW - 31 })],
    ['is not valid yet', tokenOf(first, { nbf: NOW + 60 })],
    ['never expires', tokenOf(first, { exp: undefined })],
    ['has no time of issue', tokenOf(first, { iat: undefined })],
    ['is from another issuer', tokenOf(first, { iss: 'https://other.example' })],
    ['is for another service', tokenOf(first, { aud: 'billing' })],
    ['is for nobody', tokenOf(first, { aud: undefined })],
    ['has no subject', tokenOf(first, { sub: ' ' })],
    ['has a subject that is no name', tokenOf(first, { sub: 'a\nb' })],
    ['has an unknown key', tokenOf(second)],
    ["has a stranger's key under a known id", tokenOf(new SigningKey('first'))],
    ['claims no algorithm', forged('none')],
    ['claims a shared secret', forged('HS256')],
    ['is unsigned', unsignedToken({ iss: ISSUER, aud: AUDIENCE, sub: 'alice', iat: NOW, exp: NOW + 60 })],
    ['is no token', 'hello'],
  ])('that %s is challenged, and then refused', async (_name, token) => {
    const { session, events, logIn } = await open(SIGNED);
    expect(await logIn(token)).toEqual({
      errorMessage: null,
      authBytes: Buffer.from(INVALID),
      sessionLifetimeMs: 0,
    });
    expect(await session.authenticate(Buffer.from('\x01'))).toEqual({
      errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED,
      errorMessage: INVALID,
    });
    expect([session.isAuthenticated, events]).toEqual([false, ['failed_authentication_total']]);
  });

  test.each([
    [{}, 60, 60_000],
    [{ 'connections.max.reauth.ms': '5000' }, 60, 5000],
    [{}, -10, 20_000],
  ])('with %j and %d s to live opens a session of %d ms', async (properties, seconds, sessionLifetimeMs) => {
    const { clock, session, logIn, ask } = await open({ ...SIGNED, ...properties });
    expect(await logIn(tokenOf(first, { exp: NOW + seconds }))).toMatchObject({ sessionLifetimeMs });
    clock.elapsedMs = sessionLifetimeMs - 1;
    expect([session.principal, ask()]).toEqual(['User:alice', 'served']);
    clock.elapsedMs++;
    expect(ask()).toBe(CLOSE_CONNECTION);
  });

  test.each([
    [{}, 'served'],
    [{ sub: 'bob' }, CLOSE_CONNECTION],
    [{ aud: 'billing' }, CLOSE_CONNECTION],
  ])('with %j renews a session or ends it', async (claims, answer) => {
    const { session, logIn, ask } = await open(SIGNED);
    await logIn(tokenOf(first));
    await logIn(tokenOf(first, claims));
    expect([session.principal, await ask()]).toEqual(['User:alice', answer]);
  });

  test("is judged by its listener's own settings", async () => {
    const { userOf } = await open({
      ...SIGNED,
      'listener.name.my.sasl.oauthbearer.expected.audience': '',
      'listener.name.my.sasl.oauthbearer.allow.unverified.audience': 'true',
      'listener.name.my.oauthbearer.sasl.oauthbearer.sub.claim.name': 'azp',
    });
    expect(await userOf(tokenOf(first, { aud: 'billing', azp: 'shop' }))).toBe('shop');
  });
});

describe("a provider's keys", () => {
  test('are retried at start, with a doubling pause', async () => {
    expect((await open(SIGNED, { failuresLeft: 3 })).provider.fetchedAtMs).toEqual([0, 100, 300, 700]);
  });

  test('are fetched again for a new key, at most once a second, and dropped at the refresh', async () => {
    const { clock, provider, userOf } = await open(SIGNED);
    provider.keys = [first, second];
    expect(new Set(await Promise.all(Array.from({ length: 20 }, () => userOf(tokenOf(second)))))).toEqual(
      new Set(['alice']),
    );
    expect(await userOf(tokenOf(new SigningKey('third')))).toBeUndefined();
    const gapsMs = provider.fetchedAtMs.slice(1).map((atMs, index) => atMs - provider.fetchedAtMs[index]);
    expect(new Set(gapsMs)).toEqual(new Set([1000]));
    provider.keys = [second];
    expect(await userOf(tokenOf(first))).toBe('alice');
    clock.elapsedMs += 3_600_000;
    expect(await userOf(tokenOf(first))).toBeUndefined();
  });

  test('stay in use while it is down', async () => {
    const { clock, provider, userOf } = await open(SIGNED);
    provider.status = 503;
    clock.elapsedMs += 3_600_000;
    expect([await userOf(tokenOf(first)), await userOf(tokenOf(second))]).toEqual(['alice', undefined]);
    Object.assign(provider, { status: 200, keys: [second] });
    expect([await userOf(tokenOf(second)), await userOf(tokenOf(first))]).toEqual(['alice', undefined]);
  });

  test('in a file follow it, and need no ids', async () => {
    const keys = [new SigningKey(undefined), new SigningKey(undefined)];
    const url = { 'sasl.oauthbearer.jwks.endpoint.url': 'file:///c:/my%20keys.json' };
    const { clock, provider, userOf } = await open({ ...SIGNED, ...url }, { keys });
    expect(await userOf(tokenOf(keys[1]))).toBe('alice');
    provider.keys = [keys[0]];
    clock.elapsedMs += 1000;
    expect(await userOf(tokenOf(keys[1]))).toBeUndefined();
  });
});

test("unsigned tokens need an expiry, and the scopes in Kafka's option", async () => {
  const { userOf, logIn } = await open({
    ...UNSIGNED,
    'listener.name.my.oauthbearer.sasl.jaas.config':
      'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredValidatorRequiredScope="read";',
  });
  const claims = { sub: 'bob', exp: NOW + 0.5, scope: ['write', 'read'] };
  const tokens = [claims, { ...claims, exp: undefined }, { ...claims, exp: NOW }].map(unsignedToken);
  expect(await Promise.all(tokens.map(userOf))).toEqual(['bob', undefined, undefined]);
  const { authBytes } = await logIn(unsignedToken({ ...claims, scope: 'write' }));
  expect(JSON.parse(authBytes)).toEqual({ status: 'insufficient_scope', scope: 'read' });
});
