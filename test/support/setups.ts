// Compose files that were written for other Kafka images. See test/fixtures/setups/README.md.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const SETUPS_DIRECTORY = fileURLToPath(new URL('../fixtures/setups', import.meta.url));

export interface Service {
  readonly image: string;
  readonly hostname?: string;
  readonly ports?: readonly string[];
  readonly volumes?: readonly string[];
  readonly environment?: Readonly<Record<string, string | number>>;
}

export interface Setup {
  readonly name: string;
  readonly 'x-source'?: string;
  readonly 'x-client': Readonly<Record<string, string>>;
  readonly 'x-topics'?: Readonly<Record<string, number>>;
  readonly services: Readonly<Record<string, Service>>;
}

export const SETUPS: readonly Setup[] = readdirSync(SETUPS_DIRECTORY)
  .filter((file) => file.endsWith('.yml'))
  .map((file) => ({
    name: file.replace('.yml', ''),
    ...parse(readFileSync(join(SETUPS_DIRECTORY, file), 'utf8')),
  }));
