// From the properties to what each secured listener needs, with every mistake found at start.
import type { Config } from '@odradek/metadata';
import {
  checkLoginModule,
  loadTlsStores,
  LOGIN_MODULES,
  parseJaas,
  type Platform,
  type TlsServerOptions,
  UserError,
} from '@odradek/platform';
import { SASL_MECHANISMS, type SaslMechanism } from '@odradek/protocol';
import type { ListenerConfig } from '../config/listeners.ts';
import { securityKeyOf } from '../config/security-keys.ts';
import { ListenerSettings } from './listener-settings.ts';
import type { KeySetHost } from './oauth/key-set.ts';
import { type OAuthSettings, oauthSettings } from './oauth/oauth-settings.ts';
import { openTokenValidator, type TokenValidator } from './oauth/token-validator.ts';
import { parsePrincipalRules, type PrincipalMapper } from './principal-rules.ts';

const CLIENT_AUTH_MODES = ['none', 'requested', 'required'] as const;
const TLS_VERSIONS = ['TLSv1.2', 'TLSv1.3'] as const;
/** The suites of TLS 1.3 name no key exchange, and no other version can use them. */
const TLS_1_3_SUITE = /^TLS_(AES|CHACHA20)_/;
const USER_OPTION = 'user_';

/** Java plug-ins that would decide who a client is. To run without them would let in other clients than was meant. */
const PLUG_IN_KEYS = ['principal.builder.class', 'security.providers'];
const TLS_PLUG_IN_KEYS = ['ssl.engine.factory.class', 'ssl.provider', 'ssl.trustmanager.algorithm'];
const MECHANISM_PLUG_IN_KEY = 'sasl.server.callback.handler.class';
const OAUTH_PLUG_IN_KEYS = [
  'sasl.oauthbearer.jwt.validator.class',
  'oauthbearer.sasl.oauthbearer.jwt.validator.class',
];
const BUILT_IN = /^(org\.apache\.kafka\.common\.security\.[\w.]+|SunJSSE|PKIX|SunPKIX|SunX509|X\.?509)$/i;

export interface SaslSettings {
  /** Those that are enabled, each with the life of its sessions; 0 if they have no end. */
  readonly sessionLifetimesMs: ReadonlyMap<SaslMechanism, number>;
  /** PLAIN's, by user name. */
  readonly passwords: ReadonlyMap<string, string>;
  readonly failureDelayMs: number;
  readonly oauth?: OAuthSettings | undefined;
  /** For `oauth`, from `withTokenValidators`. */
  readonly validateToken?: TokenValidator;
}

export interface ListenerSecurity {
  readonly listenerName: string;
  readonly tls: TlsServerOptions | undefined;
  /** Whether another broker's certificate must name the host that was dialled. */
  readonly verifyHostName: boolean;
  /** Without it, a client is who its certificate says. */
  readonly sasl: SaslSettings | undefined;
  readonly userOfSubject: PrincipalMapper;
}

type Host = Pick<Platform, 'logger'> & { readonly disk: Pick<Platform['disk'], 'readFile'> };

/** By listener name, and without the PLAINTEXT ones. Throws a UserError that quotes no secret. */
export function loadListenerSecurity(
  host: Host,
  listeners: readonly Pick<ListenerConfig, 'name' | 'securityProtocol'>[],
  properties: Config,
): ReadonlyMap<string, ListenerSecurity> {
  const secured = new Map<string, ListenerSecurity>();
  const prefixes: string[] = [];
  for (const { name, securityProtocol } of listeners) {
    if (securityProtocol === 'PLAINTEXT') continue;
    const settings = new ListenerSettings(name, properties);
    const hasSasl = securityProtocol !== 'SSL';
    prefixes.push(settings.prefix);
    try {
      refusePlugIns(settings, PLUG_IN_KEYS);
      secured.set(name, {
        listenerName: name,
        tls: securityProtocol === 'SASL_PLAINTEXT' ? undefined : tlsOptions(host, settings, hasSasl),
        verifyHostName: !settings.isEmptied('ssl.endpoint.identification.algorithm'),
        sasl: hasSasl ? saslSettings(host, settings) : undefined,
        userOfSubject: parsePrincipalRules(hasSasl ? 'DEFAULT' : settings.get('ssl.principal.mapping.rules')),
      });
    } catch (error) {
      throw error instanceof UserError ? new UserError(`Listener ${name}: ${error.message}`) : error;
    }
  }
  const unused = Object.keys(properties).filter((key) => {
    const isForAll = securityKeyOf(key) === key;
    const isUsed = isForAll
      ? secured.size > 0
      : prefixes.some((prefix) => key.toLowerCase().startsWith(prefix));
    return securityKeyOf(key) !== undefined && !isUsed;
  });
  if (unused.length > 0)
    host.logger.warn(`No listener with TLS or SASL uses these settings: ${unused.join(', ')}`);
  return secured;
}

/** Fetches the keys of the listeners that take tokens. Throws a UserError. */
export async function withTokenValidators(
  host: KeySetHost,
  listeners: ReadonlyMap<string, ListenerSecurity>,
): Promise<ReadonlyMap<string, ListenerSecurity>> {
  const opened = new Map(listeners);
  for (const [name, listener] of listeners) {
    const { sasl } = listener;
    if (sasl?.oauth)
      opened.set(name, {
        ...listener,
        sasl: { ...sasl, validateToken: await openTokenValidator(host, sasl.oauth) },
      });
  }
  return opened;
}

function refusePlugIns(settings: ListenerSettings, keys: readonly string[]): void {
  for (const key of keys) {
    const name = settings.text(key);
    if (name !== undefined && !BUILT_IN.test(name))
      throw new UserError(`${key} is not supported: Java plug-ins cannot be loaded`);
  }
}

function tlsOptions({ disk, logger }: Host, settings: ListenerSettings, hasSasl: boolean): TlsServerOptions {
  refusePlugIns(settings, TLS_PLUG_IN_KEYS);
  const { key, cert, ca } = loadTlsStores(
    (name) => settings.text(name),
    (path) => disk.readFile(path),
  );
  if (key === undefined || cert === undefined) {
    throw new UserError(
      'TLS needs a key: set ssl.keystore.location, or ssl.keystore.key and ssl.keystore.certificate.chain',
    );
  }

  const asked = settings.get('ssl.client.auth').toLowerCase();
  let clientAuth = CLIENT_AUTH_MODES.find((mode) => mode === asked);
  if (!clientAuth)
    throw new UserError(
      `Invalid value "${asked}" for ssl.client.auth: it must be one of ${CLIENT_AUTH_MODES.join(', ')}`,
    );
  if (hasSasl && clientAuth !== 'none' && !settings.own('ssl.client.auth')) {
    logger.warn(
      `As in Kafka, a SASL_SSL listener asks for certificates only under ${settings.prefix}ssl.client.auth`,
    );
    clientAuth = 'none';
  }
  // The default would be every public authority, and anyone can get a certificate from those.
  if (clientAuth !== 'none' && ca === undefined)
    throw new UserError('ssl.client.auth needs ssl.truststore.location or ssl.truststore.certificates');

  return {
    key,
    cert,
    ca,
    clientAuth,
    versions: tlsVersions(settings),
    cipherSuites: settings.get('ssl.cipher.suites'),
  };
}

/** As in Java, a version with none of its suites listed is off. OpenSSL would leave it all of its defaults. */
function tlsVersions(settings: ListenerSettings): TlsServerOptions['versions'] {
  const enabled = TLS_VERSIONS.filter((version) => settings.get('ssl.enabled.protocols').includes(version));
  if (enabled.length === 0)
    throw new UserError(`ssl.enabled.protocols must have ${TLS_VERSIONS.join(' or ')}`);
  const ofSuites = settings
    .get('ssl.cipher.suites')
    ?.map((suite) => (TLS_1_3_SUITE.test(suite) ? 'TLSv1.3' : 'TLSv1.2'));
  const usable = enabled.filter((version) => ofSuites?.includes(version) ?? true);
  if (usable.length === 0) throw new UserError(`ssl.cipher.suites has no suite for ${enabled.join(' or ')}`);
  return usable;
}

function saslSettings({ disk, logger }: Host, settings: ListenerSettings): SaslSettings {
  const mechanisms = settings.get('sasl.enabled.mechanisms') ?? [];
  if (mechanisms.length === 0)
    throw new UserError(`set sasl.enabled.mechanisms to any of ${SASL_MECHANISMS.join(', ')}`);
  refusePlugIns(
    settings,
    mechanisms.map((mechanism) => `${mechanism.toLowerCase()}.${MECHANISM_PLUG_IN_KEY}`),
  );
  for (const mechanism of mechanisms) {
    const key = `${mechanism.toLowerCase()}.sasl.jaas.config`;
    const text = settings.own(key);
    if (text) checkLoginModule(parseJaas(text, settings.prefix + key).loginModule, settings.prefix + key);
  }
  const hasOAuth = mechanisms.includes('OAUTHBEARER');
  if (hasOAuth) refusePlugIns(settings, OAUTH_PLUG_IN_KEYS);
  const oauth = hasOAuth ? oauthSettings(disk, settings) : undefined;
  if (oauth && !oauth.keySource)
    logger.warn('Unsigned tokens are allowed, so any client can log in as any user');
  return {
    oauth,
    sessionLifetimesMs: new Map(
      mechanisms.map((mechanism) => [mechanism, settings.get('connections.max.reauth.ms', mechanism)]),
    ),
    passwords: mechanisms.includes('PLAIN') ? plainPasswords(settings) : new Map(),
    failureDelayMs: settings.get('connection.failed.authentication.delay.ms'),
  };
}

function plainPasswords(settings: ListenerSettings): Map<string, string> {
  const key = `${settings.prefix}plain.sasl.jaas.config`;
  const text = settings.own('plain.sasl.jaas.config');
  if (text === undefined)
    throw new UserError(
      `PLAIN needs its users in ${key}, or in a JAAS file that KAFKA_OPTS names, with --env`,
    );
  const { loginModule, options } = parseJaas(text, key);
  if (loginModule !== LOGIN_MODULES.PLAIN)
    throw new UserError(`${key} must begin with ${LOGIN_MODULES.PLAIN}`);
  const users = [...options].filter(([name]) => name.startsWith(USER_OPTION));
  if (users.length === 0) throw new UserError(`${key} has no user: add user_NAME="PASSWORD"`);
  return new Map(users.map(([name, password]) => [name.slice(USER_OPTION.length), password]));
}
