import { AlterUsers, encodeScramCredential, type UserChange, userNameProblem } from '@odradek/metadata';
import {
  AlterUserScramCredentialsApi,
  ErrorCode,
  KafkaError,
  MAX_SCRAM_ITERATIONS,
  MIN_SCRAM_ITERATIONS,
  type RequestOf,
  SCRAM,
  scramCredential,
  type ScramMechanism,
  scramMechanismOf,
} from '@odradek/protocol';
import { controllerTimeoutMs, forwardValid, groupByTopic } from '../forward.ts';
import { defineHandler } from '../handler.ts';

const MAX_SALT_BYTES = 512;

type Request = RequestOf<typeof AlterUserScramCredentialsApi>;
type Upsertion = Request['upsertions'][number];
type Alteration = Upsertion | Request['deletions'][number];

/** The changes to one user are made together, or not at all. */
export const alterUserScramCredentials = defineHandler({
  api: AlterUserScramCredentialsApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  async handle(request, { broker }) {
    const forwarded = await forwardValid(byUser(request), toChange, (changes) =>
      broker.controller.request(AlterUsers, { changes, onlyIfNoUsers: false }, controllerTimeoutMs()),
    );
    return { results: forwarded.map(({ item: [user], outcome }) => ({ user, ...outcome })) };
  },
  errorResponse: (request, errorCode) => ({
    results: byUser(request).map(([user]) => ({ user, errorCode })),
  }),
});

function byUser({ deletions, upsertions }: Request): [string, Alteration[]][] {
  return groupByTopic<Alteration, Alteration>(
    [...deletions, ...upsertions],
    ({ name }) => name,
    (alteration) => alteration,
  );
}

function toChange([name, alterations]: [string, Alteration[]]): UserChange {
  const nameProblem = userNameProblem(name);
  if (nameProblem) throw unacceptable(nameProblem);
  const entries: Record<string, string | null> = {};
  for (const alteration of alterations) {
    const mechanism = scramMechanismOf(alteration.mechanism);
    if (!mechanism) throw new KafkaError(ErrorCode.UNSUPPORTED_SASL_MECHANISM, 'Unknown SCRAM mechanism');
    if (mechanism in entries)
      throw new KafkaError(
        ErrorCode.DUPLICATE_RESOURCE,
        `The user's ${mechanism} credential is altered twice`,
      );
    entries[mechanism] = 'salt' in alteration ? credentialText(mechanism, alteration) : null;
  }
  return { name, entries };
}

function credentialText(mechanism: ScramMechanism, upsertion: Upsertion): string {
  const { iterations, salt, saltedPassword } = upsertion;
  const { keyBytes } = SCRAM[mechanism];
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS)
    throw unacceptable(`The iterations must be from ${MIN_SCRAM_ITERATIONS} to ${MAX_SCRAM_ITERATIONS}`);
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES)
    throw unacceptable(`The salt must have from 1 to ${MAX_SALT_BYTES} bytes`);
  if (saltedPassword.length !== keyBytes)
    throw unacceptable(`A salted password of ${mechanism} has ${keyBytes} bytes`);
  return encodeScramCredential(scramCredential(mechanism, upsertion));
}

function unacceptable(reason: string): KafkaError {
  return new KafkaError(ErrorCode.UNACCEPTABLE_CREDENTIAL, reason);
}
