import { ApiVersionsApi, MetadataApi, SaslAuthenticateApi, SaslHandshakeApi } from '@odradek/protocol';
import { type Conversation, converse } from '../../exchange.ts';
import { PASSWORDS, type Script, type Session, versionsOf } from '../../session.ts';

const token = (text: string) => ({ authBytes: Buffer.from(text) });
const GUEST = token(`\0guest\0${PASSWORDS.guest}`);
const PLAIN = { mechanism: 'PLAIN' };
const view = ({ errorCode, mechanisms }) => ({ errorCode, mechanisms: mechanisms.toSorted() });

/** On a new connection, and ending with a step that shows whether it is then served. */
function attempt(
  session: Session,
  label: string,
  steps: (options: { conversation: Conversation }) => Promise<unknown>,
) {
  return converse(session.brokers[0].address, async (conversation) => {
    await steps({ conversation });
    const metadata = await session.send(MetadataApi, { topics: [] }, { conversation });
    session.record(`after ${label}`, MetadataApi, metadata?.brokers.length ? { isServed: true } : undefined);
  });
}

export const saslHandshake: Script = async (session) => {
  await attempt(session, 'no handshake', async () => undefined);
  await attempt(session, 'ApiVersions', async (on) => {
    const answer = await session.send(ApiVersionsApi, {}, { ...on, version: 2 });
    session.record('before authentication', ApiVersionsApi, { errorCode: answer.errorCode });
  });
  await attempt(session, 'a handshake alone', (on) =>
    session.ask('valid', SaslHandshakeApi, PLAIN, { ...on, view }),
  );
  for (const version of versionsOf(SaslHandshakeApi)) {
    for (const mechanism of ['GSSAPI', 'plain', '']) {
      const label = `mechanism "${mechanism}", v${version}`;
      await attempt(session, label, (on) =>
        session.ask(label, SaslHandshakeApi, { mechanism }, { ...on, version, view }),
      );
    }
  }
  await attempt(session, 'two handshakes', async (on) => {
    await session.send(SaslHandshakeApi, PLAIN, on);
    await session.ask('a second', SaslHandshakeApi, PLAIN, { ...on, view });
  });
  await attempt(session, 'a token alone', (on) =>
    session.ask('no handshake', SaslAuthenticateApi, GUEST, on),
  );

  for (const password of [PASSWORDS.guest, 'wrong']) {
    const label = `bare token with the password ${password}`;
    await attempt(session, label, async ({ conversation }) => {
      await session.ask(label, SaslHandshakeApi, PLAIN, { conversation, version: 0, view });
      const frame = Buffer.from(`size\0guest\0${password}`);
      frame.writeInt32BE(frame.length - 4);
      const answer = await conversation.send(frame);
      session.record(label, SaslAuthenticateApi, answer && { answer });
    });
  }
};

export const saslAuthenticate: Script = async (session) => {
  const authenticate = (label: string, mechanism: string, request: object, options = {}) =>
    attempt(session, label, async (on) => {
      await session.send(SaslHandshakeApi, { mechanism }, on);
      await session.ask(label, SaslAuthenticateApi, request, { ...on, ...options });
    });

  for (const version of versionsOf(SaslAuthenticateApi)) {
    await authenticate(`valid, v${version}`, 'PLAIN', GUEST, { version });
    await authenticate(`wrong password, v${version}`, 'PLAIN', token('\0guest\0wrong'), { version });
  }
  const plainTokens = {
    'unknown user': '\0nobody\0secret',
    'no user': '\0\0secret',
    'no password': '\0guest\0',
    'acting as itself': `guest\0guest\0${PASSWORDS.guest}`,
    'acting as another': `admin\0guest\0${PASSWORDS.guest}`,
    'too few parts': 'guest',
    'too many parts': `\0guest\0${PASSWORDS.guest}\0more`,
  };
  for (const [label, text] of Object.entries(plainTokens)) await authenticate(label, 'PLAIN', token(text));
  await authenticate('malformed SCRAM', 'SCRAM-SHA-256', token('hello'));
  await authenticate('unknown SCRAM user', 'SCRAM-SHA-512', token('n,,n=nobody,r=nonce'));

  await attempt(session, 'authenticating twice', async (on) => {
    await session.logIn(on.conversation, 'guest');
    await session.ask('once authenticated', SaslAuthenticateApi, GUEST, on);
  });
  await attempt(session, 'a late handshake', async (on) => {
    await session.logIn(on.conversation, 'guest');
    await session.ask('once authenticated', SaslHandshakeApi, PLAIN, { ...on, view });
  });
};
