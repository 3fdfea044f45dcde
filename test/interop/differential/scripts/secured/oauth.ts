import { MetadataApi, SaslAuthenticateApi, SaslHandshakeApi } from '@odradek/protocol';
import { SigningKey, unsignedToken } from '../../../../support/identity-provider.ts';
import { converse } from '../../exchange.ts';
import { type Script, SIGNING_KEY } from '../../session.ts';

const first = (token: string, header = 'n,,', pairs = '') =>
  `${header}\x01auth=Bearer ${token}\x01${pairs}\x01`;

export const oauthBearer: Script = async (session) => {
  /** Null stands for a handshake. It ends with a step that shows whether the connection is then served. */
  const attempt = (label: string, ...messages: (string | null)[]) =>
    converse(session.brokers[0].address, async (conversation) => {
      // Clients show a challenge as their error, so its words count.
      const view = ({ errorMessage, sessionLifetimeMs, ...rest }) => ({
        ...rest,
        challenge: errorMessage?.startsWith('{') ? errorMessage : null,
        sessionHours: Math.round(sessionLifetimeMs / 3_600_000),
      });
      for (const [index, message] of [null, ...messages].entries()) {
        if (message === null)
          await session.send(SaslHandshakeApi, { mechanism: 'OAUTHBEARER' }, { conversation });
        else
          await session.ask(
            `${label}, ${index}`,
            SaslAuthenticateApi,
            { authBytes: Buffer.from(message) },
            { conversation, view },
          );
      }
      const metadata = await session.send(MetadataApi, { topics: [] }, { conversation });
      session.record(
        `after ${label}`,
        MetadataApi,
        metadata?.brokers.length ? { isServed: true } : undefined,
      );
    });

  const now = Math.floor(Date.now() / 1000);
  const token = (claims = {}) => SIGNING_KEY.token({ sub: 'guest', ...claims });
  await attempt('a valid token', first(token()));
  await attempt('a token for two hours', first(token({ exp: now + 7200 })));
  await attempt('one of two audiences', first(token({ aud: ['billing', 'kafka'] })));
  await attempt('an extension', first(token(), 'n,,', 'traceId=7\x01'));
  await attempt('a token acting as itself', first(token(), 'n,a=guest,'));
  await attempt('a token acting as another', first(token(), 'n,a=admin,'));
  await attempt('another scheme', first(token()).replace('Bearer', 'Basic'));
  await attempt('no end', first(token()).slice(0, -1));
  await attempt('channel binding', first(token(), 'y,,'));
  const badTokens = {
    expired: token({ exp: now - 3600 }),
    'not valid yet': token({ nbf: now + 3000 }),
    'no expiry': token({ exp: undefined }),
    'no time of issue': token({ iat: undefined }),
    'no subject': token({ sub: undefined }),
    'a number as the subject': token({ sub: 7 }),
    'another issuer': token({ iss: 'https://other.example' }),
    'another audience': token({ aud: 'billing' }),
    'no audience': token({ aud: undefined }),
    'an unknown key': new SigningKey('stranger').token(),
    unsigned: unsignedToken({ sub: 'admin', iat: now, exp: now + 3600 }),
    'no token': 'hello',
  };
  for (const [label, bad] of Object.entries(badTokens)) await attempt(label, first(bad), '\x01');
  await attempt('a challenge left unanswered', first(badTokens.expired));
  await attempt('a renewal', first(token()), null, first(token({ exp: now + 7200 })));
  await attempt('a renewal with a bad token', first(token()), null, first(badTokens.expired), '\x01');
  await attempt('a renewal as another user', first(token()), null, first(token({ sub: 'admin' })));
};
