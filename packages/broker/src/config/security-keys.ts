import { SASL_MECHANISMS } from '@odradek/protocol';
import { fixed } from './key-definition.ts';
import { boolean, int, listOf, long, oneOf, password, string } from './value-types.ts';

/**
 * Keys of TLS and SASL. Each may also be given for one listener, after `listener.name.NAME.`. A value is checked
 * only when a listener uses it, so that a PLAINTEXT broker starts from a file that was written for another.
 */
export const LISTENER_SECURITY_KEYS = {
  'ssl.keystore.location': fixed(
    string,
    undefined,
    "A PKCS#12, JKS or PEM file with the broker's key and certificate.",
  ),
  'ssl.keystore.type': fixed(string, undefined, "Accepted. A file's content tells its type."),
  'ssl.keystore.password': fixed(password, undefined, 'Of a PKCS#12 or JKS key store.'),
  'ssl.keystore.key': fixed(password, undefined, 'The key as PEM text, in place of a file.'),
  'ssl.keystore.certificate.chain': fixed(password, undefined, 'Its certificates as PEM text.'),
  'ssl.key.password': fixed(password, undefined, 'Of an encrypted key. Default: `ssl.keystore.password`.'),
  'ssl.truststore.location': fixed(
    string,
    undefined,
    'A PKCS#12, JKS or PEM file with the issuers to trust.',
  ),
  'ssl.truststore.type': fixed(string, undefined, "Accepted. A file's content tells its type."),
  'ssl.truststore.password': fixed(password, undefined, 'Of a PKCS#12 or JKS trust store.'),
  'ssl.truststore.certificates': fixed(password, undefined, 'The issuers as PEM text, in place of a file.'),
  'ssl.client.auth': fixed(string, 'none', 'Client certificates: `none`, `requested` or `required`.'),
  'ssl.principal.mapping.rules': fixed(string, 'DEFAULT', "From a certificate's subject to a user name."),
  'ssl.endpoint.identification.algorithm': fixed(
    string,
    'https',
    "Empty: another broker's certificate need not name its host.",
  ),
  'ssl.enabled.protocols': fixed(listOf(string), 'TLSv1.2,TLSv1.3', 'Older ones are never served.'),
  'ssl.cipher.suites': fixed(listOf(string), undefined, "By their standard names. Default: Node's."),
  'sasl.enabled.mechanisms': fixed(
    listOf(oneOf(...SASL_MECHANISMS)),
    undefined,
    'Any of `PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` and `OAUTHBEARER`.',
  ),
  'sasl.jaas.config': fixed(
    password,
    undefined,
    "PLAIN's users, or OAUTHBEARER's options. Only as `listener.name.NAME.MECHANISM.sasl.jaas.config`.",
  ),
  'sasl.oauthbearer.jwks.endpoint.url': fixed(
    string,
    undefined,
    'The keys that sign [tokens](security.md#oauth-tokens): an http, https or file URL.',
  ),
  'sasl.oauthbearer.jwks.endpoint.refresh.ms': fixed(long(0), '3600000', 'Keys this old are fetched again.'),
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.ms': fixed(
    long(1),
    '100',
    'The first pause between fetches at start.',
  ),
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms': fixed(
    long(0),
    '10000',
    'How long a starting broker tries to fetch them.',
  ),
  'sasl.oauthbearer.expected.issuer': fixed(string, undefined, "A token's `iss`."),
  'sasl.oauthbearer.expected.audience': fixed(
    listOf(string),
    undefined,
    "A token's `aud` must hold one of these.",
  ),
  'sasl.oauthbearer.allow.unverified.issuer': fixed(boolean, 'false', 'Start without an expected issuer.'),
  'sasl.oauthbearer.allow.unverified.audience': fixed(
    boolean,
    'false',
    'Start without an expected audience.',
  ),
  'sasl.oauthbearer.sub.claim.name': fixed(string, 'sub', 'The claim that names the user.'),
  'sasl.oauthbearer.clock.skew.seconds': fixed(int(0), '30', "How far the provider's clock may be off."),
  'sasl.oauthbearer.allow.unsigned.tokens': fixed(
    boolean,
    'false',
    "Not Kafka's. Take unsigned tokens, with which anyone can be any user.",
  ),
  'connections.max.reauth.ms': fixed(long(0), '0', 'A SASL client must log in again this often. 0: never.'),
  'connection.failed.authentication.delay.ms': fixed(
    int(0),
    '100',
    'How long a failed login waits for its answer.',
  ),
};

export type ListenerSecurityKey = keyof typeof LISTENER_SECURITY_KEYS;

/** The security key that `given` sets, for all listeners or for one. */
export function securityKeyOf(given: string): ListenerSecurityKey | undefined {
  const isForOne = given.toLowerCase().startsWith('listener.name.');
  return (Object.keys(LISTENER_SECURITY_KEYS) as ListenerSecurityKey[]).find(
    (name) => given === name || (isForOne && given.endsWith(`.${name}`)),
  );
}
