import { isSameSecret } from '@odradek/protocol';
import type { SaslServer } from './sasl-server.ts';

/** RFC 4616: one token, of the identity to act as, the user and the password. */
export function plainServer(passwords: ReadonlyMap<string, string>): SaslServer {
  return (token) => {
    const [actAs, user, password, ...rest] = token.split('\0', 4);
    if (!user || !password || rest.length > 0)
      return { outcome: 'failure', reason: 'the token is malformed' };
    const expected = passwords.get(user);
    // An unknown user costs the same comparison.
    const isRight = isSameSecret(password, expected ?? '');
    // A name that nobody has may be a password in the wrong field, so it is not logged.
    if (expected === undefined) return { outcome: 'failure', reason: 'there is no such user' };
    if (!isRight) return { outcome: 'failure', reason: 'the password is wrong', user };
    if (actAs && actAs !== user)
      return { outcome: 'failure', reason: 'it asks to act as another user', user };
    return { outcome: 'success', token: '', user };
  };
}
