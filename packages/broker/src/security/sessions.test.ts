import { ManualClock } from '@odradek/platform';
import {
  ApiVersionsApi,
  ErrorCode,
  MetadataApi,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '@odradek/protocol';
import { describe, expect, test } from 'vitest';
import { CLOSE_CONNECTION } from '../apis/handler.ts';
import { HANDLERS } from '../apis/index.ts';
import { CertificateSession } from './certificate-session.ts';
import { plainServer } from './plain-server.ts';
import { parsePrincipalRules } from './principal-rules.ts';
import { SaslSession } from './sasl-session.ts';

const SERVED = [Buffer.from('served')];
const DELAY_MS = 100;
const dispatcher = { isPipelined: () => true, dispatch: () => SERVED };
const frameOf = ({ key }) => Buffer.from([0, key, 0, 0, 0, 0, 0, 0]);

function recorder() {
  const events = [];
  const record = (event) => void events.push(event);
  return { events, record, reporter: { count: record, fail: record } };
}

function open(lifetimeMs = 0) {
  const clock = new ManualClock();
  const { events, record, reporter } = recorder();
  const passwords = new Map(Object.entries({ alice: 'a', bob: 'b' }));
  const session = new SaslSession({
    clock,
    dispatcher,
    reporter,
    settings: { sessionLifetimesMs: new Map([['PLAIN', lifetimeMs]]), passwords, failureDelayMs: DELAY_MS },
    createServer: () => plainServer(passwords),
    close: () => record('closed'),
  });
  const delayed = async (answer) => {
    await clock.advance(DELAY_MS);
    return answer;
  };
  const send = (frame: Buffer) => session.dispatch(frame, undefined, clock.monotonicMs());
  const logIn = (token: string) => {
    void session.handshake('PLAIN', 1);
    return session.authenticate(Buffer.from(token));
  };
  return { clock, session, events, delayed, send, logIn, ask: (api) => delayed(send(frameOf(api))) };
}

describe('a SASL session', () => {
  test('serves nothing but ApiVersions and SASL before a login', async () => {
    const servedWhen = async (prepare) => {
      const served = [];
      for (const { api } of HANDLERS) {
        const { session, ask } = open();
        prepare(session);
        if ((await ask(api)) !== CLOSE_CONNECTION) served.push(api);
      }
      return served.sort((a, b) => a.key - b.key);
    };
    expect(await servedWhen(() => {})).toEqual([SaslHandshakeApi, ApiVersionsApi]);
    expect(await servedWhen((session) => session.handshake('PLAIN', 1))).toEqual([
      SaslHandshakeApi,
      ApiVersionsApi,
      SaslAuthenticateApi,
    ]);
  });

  test.each(['\0alice\0b', '\0nobody\0b', '\0nobody\0', 'bob\0alice\0a', '\0alice\0a\0', 'alice'])(
    'answers %j like every other failure, after the delay, and closes',
    async (token) => {
      const { clock, session, events, logIn, ask } = open();
      let answer;
      void logIn(token).then((ready) => (answer = ready));
      await clock.advance(DELAY_MS - 1);
      expect(answer).toBeUndefined();
      await clock.advance(1);
      expect(await ask(SaslHandshakeApi)).toBe(CLOSE_CONNECTION);
      expect(answer).toEqual({
        errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED,
        errorMessage: 'Authentication failed: Invalid username or password',
      });
      expect([session.isAuthenticated, events]).toEqual([false, ['failed_authentication_total', 'closed']]);
    },
  );

  test('takes bare tokens after handshake 0', async () => {
    const [right, wrong] = [open(), open()];
    for (const { session } of [right, wrong]) void session.handshake('PLAIN', 0);
    expect(right.send(Buffer.from('\0bob\0b'))).toEqual([Buffer.alloc(4)]);
    expect([right.session.principal, await right.ask(MetadataApi)]).toEqual(['User:bob', SERVED]);
    expect(await wrong.delayed(wrong.send(Buffer.from('\0bob\0a')))).toBe(CLOSE_CONNECTION);
  });

  test('without an end cannot be begun again', async () => {
    const { session, logIn, ask } = open();
    void logIn('\0alice\0a');
    expect(logIn('\0bob\0b')).toMatchObject({ errorCode: ErrorCode.ILLEGAL_SASL_STATE });
    expect([session.principal, await ask(MetadataApi)]).toEqual(['User:alice', SERVED]);
  });

  test('with an end serves until then, and can be renewed even later', async () => {
    const { clock, logIn, ask, events } = open(1000);
    expect(logIn('\0alice\0a')).toMatchObject({ sessionLifetimeMs: 1000 });
    await clock.advance(5000);
    expect(await ask(SaslHandshakeApi)).toBe(SERVED);
    void logIn('\0alice\0a');
    expect(await ask(MetadataApi)).toBe(SERVED);
    await clock.advance(1000 - DELAY_MS);
    expect(await ask(MetadataApi)).toBe(CLOSE_CONNECTION);
    expect(events.slice(1)).toEqual([
      'successful_reauthentication_total',
      'expired_connections_killed_count',
    ]);
  });

  test('cannot be renewed as another user', async () => {
    const { session, logIn, delayed, ask } = open(1000);
    void logIn('\0alice\0a');
    expect(await delayed(logIn('\0bob\0b'))).toMatchObject({
      errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED,
    });
    expect([session.principal, await ask(MetadataApi)]).toEqual(['User:alice', CLOSE_CONNECTION]);
  });
});

test.each([
  ['CN=Ann', 'User:ann', SERVED],
  [undefined, 'User:ANONYMOUS', SERVED],
  ['UID=7', 'User:ANONYMOUS', CLOSE_CONNECTION],
])('on SSL, the subject %s is %s, unless no rule matches it', (subject, principal, answer) => {
  const userOfSubject = parsePrincipalRules('RULE:^CN=(.*)$/$1/L');
  const { reporter } = recorder();
  const session = new CertificateSession({
    socket: { tlsPeer: { subject } },
    dispatcher,
    reporter,
    userOfSubject,
  });
  expect([session.dispatch(frameOf(MetadataApi), undefined, 0), session.principal]).toEqual([
    answer,
    principal,
  ]);
});
