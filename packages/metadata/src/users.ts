import { SCRAM_MECHANISMS, type ScramCredential, type ScramMechanism } from '@odradek/protocol';
import type { Config } from './model.ts';

const MAX_USER_NAME_BYTES = 255;
const CREDENTIAL_FIELDS = /(?:^|,)(salt|stored_key|server_key|iterations)=([^,]+)/g;

export function userNameProblem(name: string): string | undefined {
  if (name === '') return 'A user name must not be empty';
  if (Buffer.byteLength(name) > MAX_USER_NAME_BYTES)
    return `A user name may have ${MAX_USER_NAME_BYTES} bytes`;
  return /[\p{Cc}\p{Cs}]/u.test(name) ? 'A user name must have no control character' : undefined;
}

/** As Kafka stores it in a user's config, under the mechanism's name. */
export function encodeScramCredential({ salt, storedKey, serverKey, iterations }: ScramCredential): string {
  return `salt=${salt},stored_key=${storedKey},server_key=${serverKey},iterations=${iterations}`;
}

/** Undefined too if it is malformed, as one that was written by hand may be. */
export function scramCredentialOf(config: Config, mechanism: ScramMechanism): ScramCredential | undefined {
  const fields = new Map(
    Array.from((config[mechanism] ?? '').matchAll(CREDENTIAL_FIELDS), ([, name, value]) => [name, value]),
  );
  const [salt, storedKey, serverKey] = ['salt', 'stored_key', 'server_key'].map((name) => fields.get(name));
  const iterations = fields.get('iterations') ?? '';
  if (!salt || !storedKey || !serverKey || !/^[1-9]\d{0,8}$/.test(iterations)) return undefined;
  return { salt, storedKey, serverKey, iterations: Number(iterations) };
}

export function hasScramCredential(config: Config): boolean {
  return SCRAM_MECHANISMS.some((mechanism) => mechanism in config);
}
