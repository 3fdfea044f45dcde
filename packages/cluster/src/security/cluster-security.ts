import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { nodeClock, nodeRandom, silentLogger } from '@odradek/platform';
import type { ClusterOptions, Properties, SaslMechanism, SaslOptions, Security } from '../api.ts';
import { LOOPBACK } from '../host/ports.ts';
import type { ZooKeeperProvider } from '../zookeeper/index.ts';
import {
  type ClientAccess,
  jaasConfig,
  javaLines,
  javaSettings,
  librdkafkaLines,
  librdkafkaSettings,
  type Login,
  MECHANISMS,
  pemStoreProperties,
} from './client-settings.ts';
import { KeyStores } from './key-stores.ts';
import {
  ADMIN,
  nextPasswords,
  type Passwords,
  readPasswords,
  securityDirectoryIn,
  writePasswords,
} from './passwords.ts';
import { makePrivateDirectory, writeInOneStep } from './secret-files.ts';

const ZOOKEEPER_TIMEOUT_MS = 30_000;
const ZOOKEEPER_KEYS = ['zookeeper.set.acl', 'zookeeper.digest.username', 'zookeeper.digest.password'];

export function protocolOf({ tls, sasl }: ClusterOptions): Security['protocol'] {
  if (sasl) return tls ? 'SASL_SSL' : 'SASL_PLAINTEXT';
  return tls ? 'SSL' : 'PLAINTEXT';
}

/** The first that the brokers are left with. */
function defaultMechanism({ overrides }: ClusterOptions): SaslMechanism {
  const enabled = String(overrides?.['sasl.enabled.mechanisms']).toUpperCase();
  return MECHANISMS.find((mechanism) => enabled.includes(mechanism)) ?? MECHANISMS[0];
}

function oauthProperties(oauth: SaslOptions['oauth']): Record<string, string> {
  if (!oauth) return {};
  if (oauth === 'unsigned') return { 'sasl.oauthbearer.allow.unsigned.tokens': 'true' };
  return {
    'sasl.oauthbearer.jwks.endpoint.url': oauth.jwksUrl,
    'sasl.oauthbearer.expected.issuer': oauth.issuer,
    'sasl.oauthbearer.expected.audience': oauth.audience,
  };
}

/** What the options `tls` and `sasl` come to: keys, passwords, and the properties that use them. */
export class ClusterSecurity {
  readonly description: Required<Pick<Security, 'configFiles'>> & Security;
  readonly #options: ClusterOptions;
  readonly #dataDirectory: string;
  readonly #keyStores: KeyStores | undefined;
  #passwords: Passwords;

  /** A directory that was secured once has secured znodes, so it needs this even without the options. */
  static openIfNeeded(options: ClusterOptions, dataDirectory: string): ClusterSecurity | undefined {
    const earlier = readPasswords(dataDirectory);
    if (!earlier && protocolOf(options) === 'PLAINTEXT') return undefined;
    return new ClusterSecurity(options, dataDirectory, nextPasswords(earlier, options.sasl));
  }

  private constructor(options: ClusterOptions, dataDirectory: string, passwords: Passwords) {
    const directory = securityDirectoryIn(dataDirectory);
    makePrivateDirectory(directory);
    writePasswords(dataDirectory, passwords);
    this.#options = options;
    this.#dataDirectory = dataDirectory;
    this.#passwords = passwords;
    this.#keyStores = options.tls ? new KeyStores(directory) : undefined;
    this.description = {
      protocol: protocolOf(options),
      ...(options.sasl && {
        users: Object.keys(options.sasl.users ?? {}),
        mechanism: defaultMechanism(options),
      }),
      ...(this.#keyStores && { certificates: this.#keyStores.certificates }),
      configFiles: {
        java: join(directory, 'client.properties'),
        librdkafka: join(directory, 'kcat.conf'),
        admin: join(directory, 'admin.properties'),
      },
    };
  }

  /** `overrides` go on top of these, and all of them into `withSuperUser`. */
  brokerProperties(brokerId: number, listenerNames: readonly string[]): Properties {
    const { sasl, externalHost } = this.#options;
    const properties: Record<string, string> = { ...this.#zooKeeperProperties(), ...this.#httpProperties() };
    if (this.#securesZooKeeper) properties['zookeeper.set.acl'] = 'true';
    if (this.#keyStores) {
      const hosts = ['localhost', LOOPBACK, '::1', ...(externalHost === undefined ? [] : [externalHost])];
      const keyStoreFile = this.#keyStores.keyStoreFile(`broker-${brokerId}`, hosts);
      Object.assign(properties, pemStoreProperties(keyStoreFile, this.#keyStores.certificates.caFile));
      if (!sasl) properties['ssl.client.auth'] = 'requested';
    }
    if (sasl) {
      const users = this.#logins.map(({ username, password }) => [`user_${username}`, password] as const);
      properties['sasl.enabled.mechanisms'] = [...MECHANISMS, ...(sasl.oauth ? ['OAUTHBEARER'] : [])].join(
        ',',
      );
      Object.assign(properties, oauthProperties(sasl.oauth));
      for (const name of listenerNames)
        properties[`listener.name.${name.toLowerCase()}.plain.sasl.jaas.config`] = jaasConfig('PLAIN', users);
    }
    return properties;
  }

  /** So that the command line and the dashboard keep working under an authorizer. */
  withSuperUser(properties: Record<string, string>): Record<string, string> {
    const { tls, sasl } = this.#options;
    if (!properties['authorizer.class.name'] || (!tls && !sasl)) return properties;
    const superUsers = [properties['super.users'], `User:${ADMIN}`, tls && `User:CN=${ADMIN}`];
    return { ...properties, 'super.users': superUsers.filter(Boolean).join(';') };
  }

  /** Before any broker starts. It covers the root, and whatever earlier runs have left open. */
  async secureZooKeeper({ kind, connectString }: ZooKeeperProvider): Promise<void> {
    if (!this.#securesZooKeeper) return;
    // ZooKeeper's files hold the cluster secret too.
    const files = join(this.#dataDirectory, `zookeeper-${kind}`);
    if (existsSync(files)) makePrivateDirectory(files);
    const { createNodeZooKeeperConnector, isOpenToAnyone, secureZnodes, ZooKeeperClient } =
      await import('@odradek/zookeeper');
    const client = await ZooKeeperClient.connect(
      { clock: nodeClock, random: nodeRandom, logger: silentLogger },
      createNodeZooKeeperConnector(),
      {
        connectString,
        sessionTimeoutMs: ZOOKEEPER_TIMEOUT_MS,
        connectionTimeoutMs: ZOOKEEPER_TIMEOUT_MS,
        credentials: { username: ADMIN, password: this.#passwords.zookeeper },
      },
    );
    try {
      if (await isOpenToAnyone(client, '/')) await secureZnodes(client);
    } finally {
      await client.close();
    }
  }

  /** Makes the SCRAM credentials those of the options. Users that were added by other means stay. */
  async storeUsers(
    store: (logins: readonly Login[], removed: readonly string[]) => Promise<void>,
  ): Promise<void> {
    if (!this.#options.sasl) return;
    await store(this.#logins, this.#passwords.removedUsers);
    this.#passwords = { ...this.#passwords, removedUsers: [] };
    writePasswords(this.#dataDirectory, this.#passwords);
  }

  writeConfigFiles(bootstrapServers: readonly string[]): void {
    const { configFiles, protocol, certificates, mechanism } = this.description;
    const accessAs = (login: Login | undefined): ClientAccess => ({
      bootstrapServers,
      protocol,
      certificates,
      login: login && mechanism && { ...login, mechanism },
    });
    const client = accessAs(this.#passwords.users[0]);
    const admin = {
      ...javaSettings(accessAs({ username: ADMIN, password: this.#passwords.admin })),
      ...(this.#keyStores && { 'ssl.keystore.location': this.#keyStores.keyStoreFile(ADMIN) }),
      ...this.#zooKeeperProperties(),
      ...this.#httpProperties(),
    };
    const write = (path: string, lines: string[]): void => writeInOneStep(path, `${lines.join('\n')}\n`);
    write(configFiles.java, javaLines(javaSettings(client)));
    write(configFiles.librdkafka, librdkafkaLines(librdkafkaSettings(client)));
    write(configFiles.admin, javaLines(admin));
  }

  get #logins(): Login[] {
    return [...this.#passwords.users, { username: ADMIN, password: this.#passwords.admin }];
  }

  /** Not the user's own ZooKeeper: its znodes would outlive a generated password, and be locked for good. */
  get #securesZooKeeper(): boolean {
    const { zookeeper, overrides = {} } = this.#options;
    return !zookeeper?.includes(':') && !ZOOKEEPER_KEYS.some((key) => key in overrides);
  }

  /** The token crosses the wire in the clear, so it must tell nothing of the password that keeps it stable. */
  #httpProperties(): Record<string, string> {
    if (this.description.protocol === 'PLAINTEXT') return {};
    const generated = createHmac('sha256', this.#passwords.admin).update('http.token').digest('hex');
    return { 'http.token': String(this.#options.overrides?.['http.token'] ?? generated) };
  }

  #zooKeeperProperties(): Record<string, string> {
    if (!this.#securesZooKeeper) return {};
    return { 'zookeeper.digest.username': ADMIN, 'zookeeper.digest.password': this.#passwords.zookeeper };
  }
}
