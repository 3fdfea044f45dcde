import {
  checkClusterOptions,
  type ClusterOptions,
  type SaslOptions,
  type TopicOptions,
} from '@odradek/cluster';
import { nodeRandom, UserError } from '@odradek/platform';
import { UsageError } from '../admin/common/usage.ts';
import { firstPort, listClusters } from './registry.ts';
import { readSaslUsers } from './sasl-users.ts';
import type { StartFlags } from './start-flags.ts';

const READ_FROM_RACKS = {
  'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
};

function withoutUndefined<T extends object>(value: T): Partial<T> {
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as Partial<T>;
}

/** A flag for a topic of the file changes its counts, and leaves its configs. */
function mergeTopics(
  declared: readonly TopicOptions[] = [],
  flags: readonly TopicOptions[] = [],
): TopicOptions[] {
  return [
    ...declared.filter(({ name }) => !flags.some((flag) => flag.name === name)),
    ...flags.map((flag) => ({
      ...(declared.find(({ name }) => name === flag.name) ?? flag),
      ...withoutUndefined(flag),
    })),
  ];
}

/** Undefined if no flag concerns it. */
function readOAuth(flags: StartFlags, described: SaslOptions['oauth']): SaslOptions['oauth'] {
  if (flags.oauthUnsigned) return 'unsigned';
  const given = withoutUndefined({
    jwksUrl: flags.oauthJwksUrl,
    issuer: flags.oauthIssuer,
    audience: flags.oauthAudience,
  });
  if (Object.keys(given).length === 0) return undefined;
  const { jwksUrl, issuer, audience } = { ...(typeof described === 'object' && described), ...given };
  if (jwksUrl && issuer && audience) return { jwksUrl, issuer, audience };
  throw new UsageError('give all of --oauth-jwks-url, --oauth-issuer and --oauth-audience');
}

/** An authorizer closes /state to the dashboard too, and only a cluster with TLS or SASL makes its own token. */
function withHttpToken(options: ClusterOptions): ClusterOptions {
  const { tls, sasl, overrides } = options;
  if (tls || sasl || !overrides?.['authorizer.class.name']) return options;
  return { ...options, overrides: { 'http.token': nodeRandom.bytes(32).toString('hex'), ...overrides } };
}

async function refuseRunningTwin(name: string | undefined, port: number | undefined): Promise<void> {
  for (const other of await listClusters()) {
    if (name !== undefined && other.name === name)
      throw new UserError(
        `A cluster named ${name} is running already. End it with "odradek down --name ${name}".`,
      );
    if (firstPort(other.cluster) === port) {
      throw new UserError(
        `A cluster is running on port ${port} already. End it with "odradek down", or choose another --port.`,
      );
    }
  }
}

/** Flags win over --config, and that over the command's defaults. */
export async function readStartOptions(flags: StartFlags, defaults: ClusterOptions): Promise<ClusterOptions> {
  const { racks, port, zookeeper, externalHost, tls, logLevel, config } = flags;
  const file = config === undefined ? {} : await (await import('./cluster-file.ts')).readClusterFile(config);
  const sasl = await readSaslUsers(flags.saslUser ?? [], flags.saslUsersFile);
  const users = sasl && { ...file.sasl?.users, ...sasl.users };
  const oauth = readOAuth(flags, file.sasl?.oauth);
  const described = typeof file.brokers === 'object' ? file.brokers : [];
  const declaredCount = typeof file.brokers === 'object' ? described.length : file.brokers;
  const count = flags.brokers ?? (racks && (declaredCount ?? racks.length));
  const brokerAt = (_: unknown, index: number): object => ({
    ...described[index],
    ...(racks && { rack: racks[index % racks.length] }),
  });
  const options = {
    ...defaults,
    ...file,
    ...withoutUndefined({ port, zookeeper, externalHost, tls, logLevel, dataDirectory: flags.dataDir }),
    ...(count && { brokers: Array.from({ length: count }, brokerAt) }),
    ...((sasl ?? oauth) && { sasl: { ...file.sasl, ...withoutUndefined({ users, oauth }) } }),
    topics: mergeTopics(file.topics, flags.topic),
    overrides: { ...(racks && READ_FROM_RACKS), ...file.overrides, ...flags.override },
  };
  checkClusterOptions(options);
  if (flags.name !== undefined || options.port) await refuseRunningTwin(flags.name, options.port);
  return withHttpToken(options);
}
