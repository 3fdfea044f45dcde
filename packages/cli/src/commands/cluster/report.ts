import {
  type Backend,
  type BrokerDescription,
  javaLines,
  javaSettings,
  librdkafkaLines,
  librdkafkaSettings,
  type Security,
  type ZooKeeper,
} from '@odradek/cluster';
import { table } from '../admin/common/output.ts';

/** What `up` and `status` print. As JSON it is a promise to scripts. */
export interface ClusterReport {
  readonly healthy: boolean;
  readonly problems: readonly string[];
  /** The latest repairs of damaged replicas, newest first. */
  readonly repairs: readonly string[];
  readonly controller: number | null;
  readonly bootstrapServers: readonly string[];
  readonly brokers: readonly BrokerDescription[];
  readonly zookeeper: Pick<ZooKeeper, 'kind' | 'connectString'>;
  readonly dataDirectory: string;
  /** Only of a secured cluster. */
  readonly security?: Security | undefined;
  /** For `connectCluster`. */
  readonly address: string;
  /** Its link. Absent after `up --no-dashboard`. */
  readonly dashboard: string | undefined;
}

const ZOOKEEPER_KINDS: Record<ZooKeeper['kind'], string> = {
  embedded: 'embedded, for laptops and tests only',
  local: 'local, the one installed here',
  docker: 'docker, in a container',
  external: 'external',
};

export async function reportOn(backend: Backend, dashboard: string | undefined): Promise<ClusterReport> {
  const { controllerId, problems, repairs } = await backend.call('inspect', {});
  const description = backend.describe();
  return {
    healthy: problems.length === 0,
    problems,
    repairs,
    controller: controllerId ?? null,
    ...description,
    address: backend.address,
    dashboard,
  };
}

function securityLines({ protocol, users, configFiles }: Security): string[] {
  if (protocol === 'PLAINTEXT' || !configFiles) return [];
  return [
    `Security           ${protocol}${users?.length ? `, for ${users.join(', ')}` : ''}`,
    `Kafka's tools      --command-config ${configFiles.java}`,
    `kcat               -F ${configFiles.librdkafka}`,
  ];
}

/** The files' contents but for the password, since this output ends up in the logs of CI. */
export function formatClientSettings({ security, bootstrapServers }: ClusterReport): string[] {
  if (!security || security.protocol === 'PLAINTEXT') return [];
  const { users: [username] = [], mechanism } = security;
  const login = username && mechanism ? { username, mechanism, password: '<in the file>' } : undefined;
  const access = { ...security, bootstrapServers, login };
  return [
    ['For Java clients:', ...javaLines(javaSettings(access))].join('\n  '),
    ['For librdkafka:', ...librdkafkaLines(librdkafkaSettings(access))].join('\n  '),
  ];
}

export function formatReport(report: ClusterReport): string {
  const { brokers, zookeeper } = report;
  const external = brokers.flatMap(({ externalAddress }) => externalAddress ?? []);
  return [
    ...table(brokers, {
      BROKER: ({ id }) => id,
      STATE: ({ id, state }) => (id === report.controller ? `${state}, controller` : state),
      PID: ({ pid }) => pid,
      ADDRESS: ({ address }) => address,
      METRICS: ({ httpAddress }) => `http://${httpAddress}/metrics`,
    }),
    '',
    ...(report.dashboard ? [`Dashboard          ${report.dashboard}`] : []),
    `Bootstrap servers  ${report.bootstrapServers.join(',')}`,
    ...(external.length > 0 ? [`From containers    ${external.join(',')}`] : []),
    ...(report.security ? securityLines(report.security) : []),
    `ZooKeeper          ${zookeeper.connectString} (${ZOOKEEPER_KINDS[zookeeper.kind]})`,
    `Data and logs      ${report.dataDirectory}`,
    `Health             ${report.healthy ? 'healthy' : 'not healthy'}`,
    ...report.problems.map((problem) => `  - ${problem}`),
    ...(report.repairs.length > 0 ? ['Recent repairs'] : []),
    ...report.repairs.map((repair) => `  - ${repair}`),
  ].join('\n');
}
