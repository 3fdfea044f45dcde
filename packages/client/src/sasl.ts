// The client's side of SASL.
import type { Random } from '@odradek/platform';
import {
  clientProof,
  encodeSaslName,
  ErrorCode,
  isSameSecret,
  KafkaError,
  MIN_SCRAM_ITERATIONS,
  saltPassword,
  type SaslMechanism,
  scramCredential,
  type ScramMechanism,
  serverSignature,
} from '@odradek/protocol';

const NONCE_BYTES = 24;
/** Far above what Kafka stores. A broker must not be able to keep this client hashing for hours. */
const MAX_ITERATIONS = 1_000_000;
/** "n,," in base64: no channel binding, and no other identity. */
const NO_CHANNEL_BINDING = 'c=biws';

interface Password {
  readonly username: string;
  readonly password: string;
}

export type SaslOptions =
  | (Password & { readonly mechanism: Exclude<SaslMechanism, 'OAUTHBEARER'> })
  /** `token` is called for each login, since tokens expire. */
  | { readonly mechanism: 'OAUTHBEARER'; readonly token: () => string };

/** Sends a token, and returns the broker's. */
type Exchange = (token: string) => Promise<string>;

export async function logIn(options: SaslOptions, random: Random, exchange: Exchange): Promise<void> {
  if (options.mechanism === 'OAUTHBEARER') {
    const challenge = await exchange(`n,,\x01auth=Bearer ${options.token()}\x01\x01`);
    // A broker challenges only a bad token, and refuses the login once that is acknowledged.
    if (challenge !== '') await exchange('\x01');
    return;
  }
  const { mechanism, username, password } = options;
  if (mechanism === 'PLAIN') await exchange(`\0${username}\0${password}`);
  else await logInWithScram(mechanism, options, random.bytes(NONCE_BYTES).toString('base64url'), exchange);
}

export async function logInWithScram(
  mechanism: ScramMechanism,
  { username, password }: Password,
  clientNonce: string,
  exchange: Exchange,
): Promise<void> {
  const clientFirst = `n=${encodeSaslName(username)},r=${clientNonce}`;
  const serverFirst = await exchange(`n,,${clientFirst}`);
  const [, nonce = '', saltText = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(serverFirst) ?? [];
  const iterations = Number(count);
  if (!nonce.startsWith(clientNonce)) throw distrust("its SCRAM challenge lacks this client's nonce");
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_ITERATIONS)
    throw distrust(`it asks for ${iterations} SCRAM iterations`);

  const salt = Buffer.from(saltText, 'base64');
  const saltedPassword = await saltPassword(mechanism, password, salt, iterations);
  const clientFinal = `${NO_CHANNEL_BINDING},r=${nonce}`;
  const transcript = [clientFirst, serverFirst, clientFinal].join();
  const proof = clientProof(mechanism, saltedPassword, transcript).toString('base64');
  const [verifier = ''] = (await exchange(`${clientFinal},p=${proof}`)).split(',');

  const credential = scramCredential(mechanism, { salt, saltedPassword, iterations });
  if (!isSameSecret(verifier, `v=${serverSignature(mechanism, credential, transcript).toString('base64')}`))
    throw distrust("its SCRAM signature does not show that it has this user's credential");
}

function distrust(reason: string): KafkaError {
  return new KafkaError(ErrorCode.SASL_AUTHENTICATION_FAILED, `The broker is not to be trusted: ${reason}`);
}
