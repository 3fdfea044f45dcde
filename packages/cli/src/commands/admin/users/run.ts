import { type KafkaClient, throwIfError } from '@odradek/client';
import {
  AlterUserScramCredentialsApi,
  DescribeUserScramCredentialsApi,
  MIN_SCRAM_ITERATIONS,
  type RequestInput,
  saltPassword,
  SCRAM,
  SCRAM_MECHANISMS,
  type ScramMechanism,
  scramMechanismOf,
  scramSalt,
} from '@odradek/protocol';
import { sendToController } from '../common/cluster.ts';
import { report, table } from '../common/output.ts';
import { checkFlagsFit, exactlyOne, required, UsageError } from '../common/usage.ts';
import type { UsersOptions } from './command.ts';
import { readPassword } from './password.ts';

interface Credential {
  readonly user: string;
  readonly mechanism: ScramMechanism;
  readonly iterations: number;
}

export async function run(client: KafkaClient, options: UsersOptions): Promise<void> {
  const action = exactlyOne(options, ['list', 'set', 'delete']);
  checkFlagsFit(options, action, {
    mechanism: ['set', 'delete'],
    iterations: ['set'],
    passwordFile: ['set'],
  });
  if (action === 'list') return list(client, options);
  const user = required(options, 'user', action);
  if (action === 'delete') return remove(client, user, options);
  if (user.startsWith('User:'))
    throw new UsageError('--user takes a name without "User:", which only ACLs add');
  return set(client, user, options);
}

async function list(client: KafkaClient, options: UsersOptions): Promise<void> {
  const credentials = await describeCredentials(client, options.user);
  const lines = table(credentials, {
    USER: ({ user }) => user,
    MECHANISM: ({ mechanism }) => mechanism,
    ITERATIONS: ({ iterations }) => iterations,
  });
  await report(options, credentials, lines.length > 0 ? lines : ['No user has a SCRAM credential.']);
}

async function set(client: KafkaClient, user: string, options: UsersOptions): Promise<void> {
  const { iterations = MIN_SCRAM_ITERATIONS } = options;
  const mechanisms = options.mechanism ? [options.mechanism] : SCRAM_MECHANISMS;
  const password = await readPassword(user, options.passwordFile);
  for (const mechanism of mechanisms) await setCredential(client, { user, mechanism, iterations }, password);
  await report(options, { user, mechanisms }, [
    `Set the password of ${user} for ${mechanisms.join(' and ')}.`,
  ]);
}

async function remove(client: KafkaClient, user: string, options: UsersOptions): Promise<void> {
  const mechanisms = options.mechanism
    ? [options.mechanism]
    : (await describeCredentials(client, user)).map(({ mechanism }) => mechanism);
  for (const mechanism of mechanisms) await deleteCredential(client, user, mechanism);
  await report(options, { user, mechanisms }, [`Deleted ${user} for ${mechanisms.join(' and ')}.`]);
}

export async function setCredential(
  client: KafkaClient,
  { user, mechanism, iterations }: Credential,
  password: string,
): Promise<void> {
  const salt = scramSalt((length) => client.platform.random.bytes(length));
  const saltedPassword = await saltPassword(mechanism, password, salt, iterations);
  await alter(client, user, {
    upsertions: [{ name: user, mechanism: SCRAM[mechanism].code, iterations, salt, saltedPassword }],
  });
}

export function deleteCredential(
  client: KafkaClient,
  user: string,
  mechanism: ScramMechanism,
): Promise<void> {
  return alter(client, user, { deletions: [{ name: user, mechanism: SCRAM[mechanism].code }] });
}

export async function describeCredentials(
  client: KafkaClient,
  name: string | undefined,
): Promise<Credential[]> {
  const users = name === undefined ? null : [{ name }];
  const response = await client.sendToAny(DescribeUserScramCredentialsApi, { users });
  throwIfError(response, 'Listing users');
  return response.results.flatMap((result) => {
    throwIfError(result, `User ${result.user}`);
    return result.credentialInfos.flatMap(({ mechanism: code, iterations }) => {
      const mechanism = scramMechanismOf(code);
      return mechanism ? [{ user: result.user, mechanism, iterations }] : [];
    });
  });
}

/** Kafka 4 takes only one change to a user in a request. */
async function alter(
  client: KafkaClient,
  user: string,
  request: RequestInput<typeof AlterUserScramCredentialsApi>,
): Promise<void> {
  const { results } = await sendToController(client, AlterUserScramCredentialsApi, request);
  throwIfError(results[0], `User ${user}`);
}
