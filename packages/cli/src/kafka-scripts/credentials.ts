// kafka-configs gives a user's SCRAM credentials as configs: SCRAM-SHA-256=[iterations=8192,password=secret].
import {
  MAX_SCRAM_ITERATIONS,
  MIN_SCRAM_ITERATIONS,
  SCRAM_MECHANISMS,
  type ScramMechanism,
} from '@odradek/protocol';
import { UsageError } from '../commands/admin/common/usage.ts';
import type { NamedEntity } from './config-entities.ts';

interface Secret {
  readonly password: string;
  readonly iterations: number;
}

export interface CredentialChanges {
  readonly user: string;
  /** Null deletes a credential. */
  readonly secrets: ReadonlyMap<ScramMechanism, Secret | null>;
}

/** Undefined if no change is about a credential. Throws a UsageError that quotes no password. */
export function parseCredentialChanges(
  entities: readonly NamedEntity[],
  changes: ReadonlyMap<string, string | null>,
): CredentialChanges | undefined {
  const mechanisms = SCRAM_MECHANISMS.filter((mechanism) => changes.has(mechanism));
  if (mechanisms.length === 0) return undefined;
  const user = entities.length === 1 && entities[0]?.kind === 'user' ? entities[0].name : undefined;
  if (!user || mechanisms.length < changes.size)
    throw new UsageError(
      'SCRAM credentials are for one named user, and cannot be altered together with quotas',
    );
  const secrets = mechanisms.map((mechanism) => {
    const text = changes.get(mechanism);
    return [mechanism, typeof text === 'string' ? parseSecret(mechanism, text) : null] as const;
  });
  return { user, secrets: new Map(secrets) };
}

function parseSecret(mechanism: ScramMechanism, text: string): Secret {
  const [, count = MIN_SCRAM_ITERATIONS, password] = /^(?:iterations=(\d+),)?password=(.+)$/.exec(text) ?? [];
  if (password === undefined)
    throw new UsageError(`${mechanism} takes [password=PASSWORD] or [iterations=COUNT,password=PASSWORD]`);
  const iterations = Number(count);
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS)
    throw new UsageError(
      `${mechanism} takes from ${MIN_SCRAM_ITERATIONS} to ${MAX_SCRAM_ITERATIONS} iterations`,
    );
  return { password, iterations };
}
