import { randomBytes } from 'node:crypto';
import { type Broker, serveLocalRequest } from '@odradek/broker';
import { UserError } from '@odradek/platform';
import {
  AlterUserScramCredentialsApi,
  ErrorCode,
  errorName,
  MIN_SCRAM_ITERATIONS,
  type RequestInput,
  saltPassword,
  SCRAM,
  SCRAM_MECHANISMS,
  scramSalt,
} from '@odradek/protocol';
import type { Login } from '../security/client-settings.ts';

async function alter(
  broker: Broker,
  request: RequestInput<typeof AlterUserScramCredentialsApi>,
): Promise<void> {
  const { results } = await serveLocalRequest(broker, AlterUserScramCredentialsApi, request);
  const refused = results.find(
    ({ errorCode }) => errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.RESOURCE_NOT_FOUND,
  );
  if (!refused) return;
  throw new UserError(
    `Cannot store user ${refused.user}: ${refused.errorMessage ?? errorName(refused.errorCode)}`,
  );
}

/** For both SCRAM mechanisms. A request may name a user only once, so each mechanism has its own. */
export async function storeUsers(
  broker: Broker,
  logins: readonly Login[],
  removed: readonly string[],
): Promise<void> {
  for (const name of SCRAM_MECHANISMS) {
    const [mechanism, iterations] = [SCRAM[name].code, MIN_SCRAM_ITERATIONS];
    const upsertions = logins.map(async ({ username, password }) => {
      const salt = scramSalt(randomBytes);
      const saltedPassword = await saltPassword(name, password, salt, iterations);
      return { name: username, mechanism, iterations, salt, saltedPassword };
    });
    await alter(broker, {
      upsertions: await Promise.all(upsertions),
      deletions: removed.map((username) => ({ name: username, mechanism })),
    });
  }
}
