// Nobody can log in to a cluster that has only SCRAM and no user, so its first users come from the properties.
import { AlterUsers, encodeScramCredential, userNameProblem } from '@odradek/metadata';
import { parseJaasOptions, UserError } from '@odradek/platform';
import {
  KafkaError,
  MIN_SCRAM_ITERATIONS,
  saltPassword,
  SCRAM_MECHANISMS,
  scramCredential,
  scramSalt,
} from '@odradek/protocol';
import { controllerTimeoutMs } from '../apis/forward.ts';
import type { BrokerServices } from '../broker-services.ts';

const KEY = 'sasl.scram.initial.users';

/** Passwords by user name. Throws a UserError that quotes no password. */
export function parseInitialUsers(text = ''): ReadonlyMap<string, string> {
  const users = [...parseJaasOptions(text, KEY)].map(([option, password], index) => {
    const name = /^user_(.*)$/s.exec(option)?.[1];
    const problem =
      name === undefined || password === '' ? 'it must be user_NAME="PASSWORD"' : userNameProblem(name);
    if (problem) throw new UserError(`Invalid option ${index + 1} in ${KEY}: ${problem}`);
    return [name ?? '', password] as const;
  });
  return new Map(users);
}

/** Does nothing once the cluster has any user, so a restart brings back no deleted user or old password. */
export async function createInitialUsers(
  broker: BrokerServices,
  passwords: ReadonlyMap<string, string>,
): Promise<void> {
  if (passwords.size === 0 || broker.metadataCache.hasScramUsers) return;
  const iterations = MIN_SCRAM_ITERATIONS;
  const changes = await Promise.all(
    Array.from(passwords, async ([name, password]) => {
      const entries: Record<string, string> = {};
      for (const mechanism of SCRAM_MECHANISMS) {
        const salt = scramSalt((length) => broker.platform.random.bytes(length));
        const saltedPassword = await saltPassword(mechanism, password, salt, iterations);
        entries[mechanism] = encodeScramCredential(
          scramCredential(mechanism, { salt, saltedPassword, iterations }),
        );
      }
      return { name, entries };
    }),
  );
  try {
    await broker.controller.request(AlterUsers, { changes, onlyIfNoUsers: true }, controllerTimeoutMs());
  } catch (error) {
    throw error instanceof KafkaError
      ? new UserError(`Cannot create the users in ${KEY}: ${error.message}`)
      : error;
  }
}
