// To kafka-configs, quotas and SCRAM credentials are the configs of users, client ids and addresses.
import { groupBy, hasCode, type KafkaClient } from '@odradek/client';
import { ErrorCode } from '@odradek/protocol';
import { alterQuotas, describeQuotas, type Entity } from '../commands/admin/quotas/run.ts';
import { deleteCredential, describeCredentials, setCredential } from '../commands/admin/users/run.ts';
import type { NamedEntity } from './config-entities.ts';
import type { CredentialChanges } from './credentials.ts';

const typeOf = ({ kind }: NamedEntity): string => (kind === 'client' ? 'client-id' : kind);

/** Leaves out those that stand for each of their kind. */
function onWire(entities: readonly NamedEntity[]): Entity {
  return entities.flatMap((entity) =>
    entity.name === undefined ? [] : [{ entityType: typeOf(entity), entityName: entity.name }],
  );
}

export async function alterClientQuotas(
  client: KafkaClient,
  entities: readonly NamedEntity[],
  changes: ReadonlyMap<string, string | null>,
): Promise<void> {
  const set = [...changes].flatMap(([key, value]) => (value === null ? [] : [[key, value] as const]));
  const removed = [...changes.keys()].filter((key) => changes.get(key) === null);
  await alterQuotas(client, onWire(entities), set, removed);
}

export async function alterCredentials(
  client: KafkaClient,
  { user, secrets }: CredentialChanges,
): Promise<void> {
  for (const [mechanism, secret] of secrets) {
    if (secret)
      await setCredential(client, { user, mechanism, iterations: secret.iterations }, secret.password);
    else await deleteCredential(client, user, mechanism);
  }
}

export async function describeClientConfigs(
  client: KafkaClient,
  entities: readonly NamedEntity[],
): Promise<string[]> {
  const wantedTypes = entities.map(typeOf).sort().join();
  const quotas = (await describeQuotas(client, onWire(entities), false)).filter(
    ({ entity }) =>
      entity
        .map(({ entityType }) => entityType)
        .sort()
        .join() === wantedTypes,
  );
  const lines = [...groupBy(quotas, ({ entity }) => label(entity))].map(
    ([name, own]) =>
      `Quota configs for ${name} are ${own.map(({ quota, value }) => `${quota}=${javaDouble(value)}`).join(', ')}`,
  );
  const user = entities[0]?.name;
  if (wantedTypes !== 'user' || user === null) return lines;
  const credentials = await describeCredentials(client, user).catch((error: unknown) => {
    if (!hasCode(error, ErrorCode.RESOURCE_NOT_FOUND)) throw error;
    return [];
  });
  for (const [name, own] of groupBy(credentials, (credential) => credential.user)) {
    const list = own.map(({ mechanism, iterations }) => `${mechanism}=iterations=${iterations}`);
    lines.push(`SCRAM credential configs for user-principal '${name}' are ${list.join(', ')}`);
  }
  return lines;
}

/** The user comes before the client id. */
function label(entity: Entity): string {
  return entity
    .toSorted((a, b) => b.entityType.localeCompare(a.entityType))
    .map(({ entityType, entityName }) => {
      const type = entityType === 'user' ? 'user-principal' : entityType;
      return entityName === null ? `the default ${type}` : `${type} '${entityName}'`;
    })
    .join(', ');
}

/** As Java prints one: 1024.0, and from ten million 1.048576E7. */
function javaDouble(value: number): string {
  const text = value >= 1e7 ? value.toExponential().replace('e+', 'E') : String(value);
  return text.includes('.') ? text : text.replace(/E|$/, '.0$&');
}
