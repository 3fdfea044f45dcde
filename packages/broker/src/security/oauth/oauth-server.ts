import type { SaslServer, SaslStep } from '../sasl-server.ts';
import type { TokenValidator } from './token-validator.ts';

const SEPARATOR = '\u0001';
const HEADER = /^n,(?:a=([^,]+))?,$/;
const PAIR = /^[A-Za-z]+=[\s!-~]+$/;
const BEARER = /^auth=bearer +([\w.~+/-]+=*)$/i;

/** RFC 7628: a header with the identity to act as, then pairs, of which `auth` has the token. Others are ignored. */
export function oauthServer(validate: TokenValidator): SaslServer<Promise<SaslStep>> {
  return async (message) => {
    const [header = '', ...pairs] = message.slice(0, -2).split(SEPARATOR);
    const [isHeader, actAs] = HEADER.exec(header) ?? [];
    const token = BEARER.exec(pairs.find((pair) => pair.startsWith('auth=')) ?? '')?.[1];
    if (
      !message.endsWith(SEPARATOR.repeat(2)) ||
      !isHeader ||
      !token ||
      !pairs.every((pair) => PAIR.test(pair))
    )
      return { outcome: 'failure', reason: 'the message is malformed' };

    const verdict = await validate(token);
    if ('status' in verdict) {
      const { status, scope, reason } = verdict;
      // Spaced as Kafka's is, since clients show it as the error's message.
      const challenge = `{"status":"${status}"${scope ? `, "scope":${JSON.stringify(scope)}` : ''}}`;
      return { outcome: 'failure', reason: `the token is refused: ${reason}`, challenge };
    }
    const { user } = verdict;
    if (actAs !== undefined && actAs.replaceAll('=2C', ',').replaceAll('=3D', '=') !== user)
      return { outcome: 'failure', reason: 'it asks to act as another user', user };
    return { outcome: 'success', token: '', ...verdict };
  };
}
