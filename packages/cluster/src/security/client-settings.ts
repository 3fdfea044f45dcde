// One way of connecting, in the words of each family of clients.
import { readFileSync } from 'node:fs';
import type { ClientSettings, SaslMechanism, Security } from '../api.ts';

/** The default is first. */
export const MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512', 'PLAIN'] as const satisfies SaslMechanism[];

export interface Login {
  readonly username: string;
  readonly password: string;
}

export interface ClientAccess extends Pick<Security, 'protocol' | 'certificates'> {
  readonly bootstrapServers: readonly string[];
  readonly login: (Login & { readonly mechanism: SaslMechanism }) | undefined;
}

/** In a cluster with no users. Where its token comes from is the client's own matter. */
const needsToken = ({ protocol, login }: ClientAccess): boolean => protocol.startsWith('SASL') && !login;
const quote = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&')}"`;

export function jaasConfig(
  mechanism: SaslMechanism,
  options: readonly (readonly [string, string])[],
): string {
  const module = mechanism === 'PLAIN' ? 'plain.PlainLoginModule' : 'scram.ScramLoginModule';
  const pairs = options.map(([name, value]) => `${/^\w+$/.test(name) ? name : quote(name)}=${quote(value)}`);
  return `org.apache.kafka.common.security.${module} required ${pairs.join(' ')};`;
}

export function pemStoreProperties(keyStoreFile: string, caFile: string): Record<string, string> {
  return {
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': caFile,
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': keyStoreFile,
  };
}

export function javaSettings(access: ClientAccess): Record<string, string> {
  const { bootstrapServers, protocol, certificates, login } = access;
  return {
    'bootstrap.servers': bootstrapServers.join(','),
    'security.protocol': protocol,
    ...(certificates && pemStoreProperties(certificates.clientKeystoreFile, certificates.caFile)),
    ...(needsToken(access) && { 'sasl.mechanism': 'OAUTHBEARER' }),
    ...(login && {
      'sasl.mechanism': login.mechanism,
      'sasl.jaas.config': jaasConfig(login.mechanism, [
        ['username', login.username],
        ['password', login.password],
      ]),
    }),
  };
}

export function librdkafkaSettings(access: ClientAccess): Record<string, string> {
  const { bootstrapServers, protocol, certificates, login } = access;
  return {
    'bootstrap.servers': bootstrapServers.join(','),
    'security.protocol': protocol,
    ...(certificates && {
      'ssl.ca.location': certificates.caFile,
      'ssl.certificate.location': certificates.clientCertificateFile,
      'ssl.key.location': certificates.clientKeyFile,
    }),
    ...(needsToken(access) && { 'sasl.mechanisms': 'OAUTHBEARER' }),
    ...(login && {
      'sasl.mechanisms': login.mechanism,
      'sasl.username': login.username,
      'sasl.password': login.password,
    }),
  };
}

export function kafkajsSettings({
  bootstrapServers,
  certificates,
  login,
}: ClientAccess): ClientSettings['kafkajs'] {
  return {
    brokers: [...bootstrapServers],
    ...(certificates && {
      ssl: {
        ca: readFileSync(certificates.caFile, 'utf8'),
        cert: readFileSync(certificates.clientCertificateFile, 'utf8'),
        key: readFileSync(certificates.clientKeyFile, 'utf8'),
      },
    }),
    ...(login && {
      sasl: { ...login, mechanism: login.mechanism.toLowerCase() as Lowercase<SaslMechanism> },
    }),
  };
}

/** Java reads a backslash as an escape, and the file as Latin-1. */
export function javaLines(settings: Record<string, string>): string[] {
  const escape = (character: string): string =>
    character === '\\' ? '\\\\' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Object.entries(settings).map(([key, value]) => `${key}=${value.replaceAll(/\\|[^ -~]/g, escape)}`);
}

export function librdkafkaLines(settings: Record<string, string>): string[] {
  return Object.entries(settings).map(([key, value]) => `${key}=${value}`);
}
