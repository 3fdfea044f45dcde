import type { ClusterOptions, TopicOptions } from '@odradek/cluster';
import { nodeRandom, UserError } from '@odradek/platform';
import { hideSecretArguments } from '../hide-arguments.ts';
import { startDetached } from './detach.ts';
import { hostCluster, type Started } from './host-cluster.ts';
import { firstPort, listClusters } from './registry.ts';
import { formatClientSettings, formatReport } from './report.ts';
import { readSaslUsers } from './sasl-users.ts';

interface UpFlags extends Pick<
  ClusterOptions,
  'brokers' | 'zookeeper' | 'externalHost' | 'logLevel' | 'tls'
> {
  readonly port: number;
  readonly dataDir?: string;
  readonly topic?: TopicOptions[];
  readonly override?: Record<string, string>;
  readonly saslUser?: string[];
  readonly saslUsersFile?: string;
  readonly dashboard: boolean;
  readonly detach?: boolean;
  readonly json?: boolean;
}

/** An authorizer closes /state to the dashboard too, and only a cluster with TLS or SASL makes its own token. */
function withHttpToken(overrides: Record<string, string> = {}): Record<string, string> {
  if (!overrides['authorizer.class.name']) return overrides;
  return { 'http.token': nodeRandom.bytes(32).toString('hex'), ...overrides };
}

export async function up(flags: UpFlags): Promise<void> {
  hideSecretArguments('up');
  const {
    port,
    dataDir,
    topic,
    override,
    saslUser = [],
    saslUsersFile,
    dashboard,
    detach,
    json,
    ...sameNames
  } = flags;
  const sasl = await readSaslUsers(saslUser, saslUsersFile);
  const options: ClusterOptions = {
    ...sameNames,
    port,
    dataDirectory: dataDir,
    topics: topic,
    overrides: sasl || flags.tls ? override : withHttpToken(override),
    sasl,
  };
  const others = await listClusters();
  if (others.some(({ cluster }) => firstPort(cluster) === port)) {
    throw new UserError(
      `A cluster is running on port ${port} already. End it with "odradek down", or choose another --port.`,
    );
  }

  const announce = ({ report, notes }: Started): void => {
    for (const note of notes) console.error(note);
    const howToStop = detach ? 'Stop it with "odradek down".' : 'Stop it with Ctrl+C.';
    console.log(
      json
        ? JSON.stringify(report, null, 2)
        : [formatReport(report), ...formatClientSettings(report), `The cluster is ready. ${howToStop}`].join(
            '\n\n',
          ),
    );
  };
  const request = { options, hasDashboard: dashboard };
  if (detach) {
    announce(await startDetached(request));
    return;
  }
  await hostCluster(request, announce, console.error);
  console.error('The cluster has stopped.');
}
