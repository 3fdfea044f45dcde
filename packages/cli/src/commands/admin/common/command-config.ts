// Kafka's --command-config: a client's properties, of which the ones about connecting apply here.
import { parsePropertiesFile } from '@odradek/broker';
import type { ConnectionOptions } from '@odradek/client';
import { decodeText, loadTlsStores, nodeDisk, parseJaas, pathOfFileUrl, UserError } from '@odradek/platform';
import { SASL_MECHANISMS } from '@odradek/protocol';
import { readInput } from './input-file.ts';
import { notify } from './output.ts';

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;
const UNSIGNED_TOKEN_SECONDS = 3600;
const KNOWN_KEY =
  /^(bootstrap\.servers|client\.id|http\.token|request\.timeout\.ms|security\.protocol|sasl\.(mechanism|jaas\.config|oauthbearer\.token\.endpoint\.url|login\.callback\.handler\.class)|zookeeper\.digest\.(username|password)|ssl\.(key|keystore|truststore)\..+|ssl\.endpoint\.identification\.algorithm)$/;

export interface CommandConfig {
  readonly bootstrapServers: string | undefined;
  readonly connection: ConnectionOptions;
  /** For the brokers' /state. */
  readonly httpToken: string | undefined;
}

type Setting = (key: string) => string | undefined;

export async function readProperties(path: string): Promise<ReadonlyMap<string, string>> {
  return new Map(Object.entries(parsePropertiesFile(path, await readInput(path))));
}

export async function readCommandConfig(path: string): Promise<CommandConfig> {
  return parseCommandConfig(await readProperties(path), path);
}

/** `path` says in messages where the properties are from. */
export function parseCommandConfig(properties: ReadonlyMap<string, string>, path: string): CommandConfig {
  // Whatever is not shaped like a key may be the tail of a password whose line was broken.
  const ignored = [...properties.keys()].filter(
    (key) => !KNOWN_KEY.test(key) && /^[a-z]+(\.\w+)*$/.test(key),
  );
  if (ignored.length > 0) notify(`These settings in ${path} have no effect here: ${ignored.join(', ')}`);
  const setting: Setting = (key) => properties.get(key)?.trim();
  try {
    return {
      bootstrapServers: setting('bootstrap.servers'),
      connection: connectionOptions(setting),
      httpToken: setting('http.token') === '' ? undefined : setting('http.token'),
    };
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${path}: ${error.message}`) : error;
  }
}

function choose<T extends string>(setting: Setting, key: string, choices: readonly T[], fallback?: T): T {
  const text = setting(key)?.toUpperCase() ?? fallback;
  const choice = choices.find((candidate) => candidate === text);
  if (!choice) throw new UserError(`${key} must be one of ${choices.join(', ')}`);
  return choice;
}

function connectionOptions(setting: Setting): ConnectionOptions {
  const protocol = choose(setting, 'security.protocol', PROTOCOLS, 'PLAINTEXT');
  const [clientId, timeout] = [setting('client.id'), setting('request.timeout.ms')];
  if (timeout !== undefined && !/^[1-9]\d{0,8}$/.test(timeout)) {
    throw new UserError('request.timeout.ms must be a positive whole number');
  }
  return {
    ...(clientId && { clientId }),
    ...(timeout && { requestTimeoutMs: Number(timeout) }),
    ...(protocol.endsWith('SSL') && { tls: tlsOptions(setting) }),
    ...(protocol.startsWith('SASL') && { sasl: saslOptions(setting) }),
  };
}

function tlsOptions(setting: Setting): ConnectionOptions['tls'] {
  return {
    ...loadTlsStores(setting, (path) => nodeDisk.readFile(path)),
    verifyHostName: setting('ssl.endpoint.identification.algorithm') !== '',
  };
}

function saslOptions(setting: Setting): ConnectionOptions['sasl'] {
  const mechanism = choose(setting, 'sasl.mechanism', SASL_MECHANISMS);
  const jaas = setting('sasl.jaas.config');
  const options = jaas ? parseJaas(jaas).options : undefined;
  if (mechanism === 'OAUTHBEARER') return { mechanism, token: tokenSource(setting, options) };
  const [username, password] = [options?.get('username'), options?.get('password')];
  if (!username || !password) throw new UserError('sasl.jaas.config must give a username and a password');
  return { mechanism, username, password };
}

/** As Kafka's tools do: a token from a file, or else an unsigned one. */
function tokenSource(setting: Setting, options: ReadonlyMap<string, string> | undefined): () => string {
  const location = setting('sasl.oauthbearer.token.endpoint.url');
  if (location?.startsWith('file:')) {
    const read = (): string => {
      const content = nodeDisk.readFile(pathOfFileUrl(location));
      if (!content) throw new UserError(`There is no token at ${location}`);
      return decodeText(content).trim();
    };
    read();
    return read;
  }
  const sub = options?.get('unsecuredLoginStringClaim_sub');
  if (location || !sub) {
    throw new UserError(
      'OAUTHBEARER needs a token in a file, as sasl.oauthbearer.token.endpoint.url=file:///PATH, ' +
        'or unsecuredLoginStringClaim_sub in sasl.jaas.config',
    );
  }
  const encode = (part: object): string => Buffer.from(JSON.stringify(part)).toString('base64url');
  return () =>
    `${encode({ alg: 'none' })}.${encode({ sub, exp: Date.now() / 1000 + UNSIGNED_TOKEN_SECONDS })}.`;
}
