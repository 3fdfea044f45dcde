// What both ends of a SASL exchange share: the mechanisms, and the arithmetic of SCRAM (RFC 5802).
import { createHash, createHmac, pbkdf2, timingSafeEqual } from 'node:crypto';

export const SASL_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const;
export type SaslMechanism = (typeof SASL_MECHANISMS)[number];
export type ScramMechanism = Exclude<SaslMechanism, 'PLAIN' | 'OAUTHBEARER'>;

/** `code` stands for the mechanism in Describe- and AlterUserScramCredentials. */
export const SCRAM = {
  'SCRAM-SHA-256': { code: 1, digest: 'sha256', keyBytes: 32 },
  'SCRAM-SHA-512': { code: 2, digest: 'sha512', keyBytes: 64 },
} as const;
export const SCRAM_MECHANISMS = Object.keys(SCRAM) as readonly ScramMechanism[];

export const MIN_SCRAM_ITERATIONS = 4096;
export const MAX_SCRAM_ITERATIONS = 16_384;
const SALT_SEED_BYTES = 17;
const SALT_BITS = 130;

/** What a broker keeps: enough to check a password, but not to log in. The bytes are in base64. */
export interface ScramCredential {
  readonly salt: string;
  readonly storedKey: string;
  readonly serverKey: string;
  readonly iterations: number;
}

export function scramMechanismOf(code: number): ScramMechanism | undefined {
  return SCRAM_MECHANISMS.find((mechanism) => SCRAM[mechanism].code === code);
}

/** In the shape that Kafka's tools give it, so that a salt does not tell who made it, or whether it is a decoy. */
export function scramSalt(randomBytes: (length: number) => Buffer): Buffer {
  const seed = BigInt(`0x${randomBytes(SALT_SEED_BYTES).toString('hex')}`);
  return Buffer.from(BigInt.asUintN(SALT_BITS, seed).toString(36));
}

/** Slow by design, so it runs on the thread pool. As in Kafka, the password is not normalized. */
export function saltPassword(
  mechanism: ScramMechanism,
  password: string,
  salt: Buffer,
  iterations: number,
): Promise<Buffer> {
  const { digest, keyBytes } = SCRAM[mechanism];
  return new Promise((resolve, reject) => {
    pbkdf2(password, salt, iterations, keyBytes, digest, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

export function scramCredential(
  mechanism: ScramMechanism,
  { salt, saltedPassword, iterations }: { salt: Buffer; saltedPassword: Buffer; iterations: number },
): ScramCredential {
  return {
    salt: salt.toString('base64'),
    storedKey: hash(mechanism, hmac(mechanism, saltedPassword, 'Client Key')).toString('base64'),
    serverKey: hmac(mechanism, saltedPassword, 'Server Key').toString('base64'),
    iterations,
  };
}

/** `transcript` is the RFC's AuthMessage: the three messages so far, without the proof. */
export function clientProof(mechanism: ScramMechanism, saltedPassword: Buffer, transcript: string): Buffer {
  const clientKey = hmac(mechanism, saltedPassword, 'Client Key');
  return xor(clientKey, hmac(mechanism, hash(mechanism, clientKey), transcript));
}

export function isProofValid(
  mechanism: ScramMechanism,
  credential: ScramCredential,
  transcript: string,
  proof: Buffer,
): boolean {
  const storedKey = Buffer.from(credential.storedKey, 'base64');
  const clientKey = xor(proof, hmac(mechanism, storedKey, transcript));
  return isSameSecret(hash(mechanism, clientKey), storedKey);
}

export function serverSignature(
  mechanism: ScramMechanism,
  { serverKey }: ScramCredential,
  transcript: string,
): Buffer {
  return hmac(mechanism, Buffer.from(serverKey, 'base64'), transcript);
}

/** Its time does not tell where the two differ, or whether their lengths do. */
export function isSameSecret(left: Buffer | string, right: Buffer | string): boolean {
  return timingSafeEqual(hash('SCRAM-SHA-256', left), hash('SCRAM-SHA-256', right));
}

export function encodeSaslName(name: string): string {
  return name.replaceAll('=', '=3D').replaceAll(',', '=2C');
}

export function decodeSaslName(name: string): string {
  return name.replaceAll('=2C', ',').replaceAll('=3D', '=');
}

function hash(mechanism: ScramMechanism, data: Buffer | string): Buffer {
  return createHash(SCRAM[mechanism].digest).update(data).digest();
}

function hmac(mechanism: ScramMechanism, key: Buffer, text: string): Buffer {
  return createHmac(SCRAM[mechanism].digest, key).update(text).digest();
}

function xor(left: Buffer, right: Buffer): Buffer {
  return Buffer.from(left.map((byte, index) => byte ^ (right[index] ?? 0)));
}
