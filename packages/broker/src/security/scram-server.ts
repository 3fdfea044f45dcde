// RFC 5802. The client does the slow hashing: the broker computes a few HMACs.
import { createHmac } from 'node:crypto';
import {
  decodeSaslName,
  isProofValid,
  MIN_SCRAM_ITERATIONS,
  SCRAM,
  type ScramCredential,
  type ScramMechanism,
  scramSalt,
  serverSignature,
} from '@odradek/protocol';
import type { SaslServer, SaslStep } from './sasl-server.ts';

/** The GS2 header, with the identity to act as; then the user, the nonce and any extensions. */
const CLIENT_FIRST = /^([ny],(?:a=([^,]*))?,)(n=([^,]+),r=([\x21-\x2b\x2d-\x7e]+)(?:,.*)?)$/s;
/** The header again, the nonce and any extensions; then the proof. */
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]+)(?:,.*)?),p=([A-Za-z\d+/]+=*)$/s;
const MAX_TOKEN_CHARACTERS = 8192;

const MALFORMED: SaslStep = { outcome: 'failure', reason: 'the token is malformed' };

export interface ScramServerOptions {
  readonly mechanism: ScramMechanism;
  readonly credentialOf: (user: string) => ScramCredential | undefined;
  readonly serverNonce: string;
  /** Unknown to strangers, and the same on every broker. */
  readonly decoyKey: string;
}

export function scramServer(options: ScramServerOptions): SaslServer {
  const { mechanism, credentialOf, serverNonce } = options;
  let takeNext: SaslServer = takeFirst;
  return (token) => (token.length > MAX_TOKEN_CHARACTERS ? MALFORMED : takeNext(token));

  function takeFirst(clientFirst: string): SaslStep {
    const [, header, actAs, bare = '', name = '', clientNonce = ''] = CLIENT_FIRST.exec(clientFirst) ?? [];
    if (header === undefined) return MALFORMED;
    const user = decodeSaslName(name);
    const decoy = decoyCredential(options, user);
    const { salt, iterations } = credentialOf(user) ?? decoy;
    const nonce = clientNonce + serverNonce;
    const serverFirst = `r=${nonce},s=${salt},i=${iterations}`;

    takeNext = (clientFinal) => {
      const [, withoutProof, binding, echoedNonce, proof = ''] = CLIENT_FINAL.exec(clientFinal) ?? [];
      // librdkafka before 2.6.1 puts its own nonce before the whole once more.
      if (binding !== Buffer.from(header).toString('base64') || !echoedNonce?.endsWith(nonce))
        return MALFORMED;
      // Looked up again, since the user may have been deleted meanwhile.
      const credential = credentialOf(user);
      const transcript = [bare, serverFirst, withoutProof].join();
      const isRight = isProofValid(mechanism, credential ?? decoy, transcript, Buffer.from(proof, 'base64'));
      if (!credential) return { outcome: 'failure', reason: 'there is no such user' };
      if (!isRight) return { outcome: 'failure', reason: 'the password is wrong', user };
      if (actAs && actAs !== name)
        return { outcome: 'failure', reason: 'it asks to act as another user', user };
      const signature = serverSignature(mechanism, credential, transcript).toString('base64');
      return { outcome: 'success', token: `v=${signature}`, user };
    };
    return { outcome: 'continue', token: serverFirst };
  }
}

/** An unknown user gets a challenge too, and the same salt each time, so that asking does not tell who exists. */
function decoyCredential({ mechanism, decoyKey }: ScramServerOptions, user: string): ScramCredential {
  const seed = createHmac('sha256', decoyKey).update(`SCRAM decoy,${mechanism},${user}`).digest();
  const noKey = Buffer.alloc(SCRAM[mechanism].keyBytes).toString('base64');
  return {
    salt: scramSalt(() => seed).toString('base64'),
    storedKey: noKey,
    serverKey: noKey,
    iterations: MIN_SCRAM_ITERATIONS,
  };
}
