import type { Backend, BrokerDescription, ZooKeeper } from '@odradek/cluster';

/** What `up` and `status` print. As JSON it is a promise to scripts. */
export interface ClusterReport {
  readonly healthy: boolean;
  readonly problems: readonly string[];
  readonly controller: number | null;
  readonly bootstrapServers: readonly string[];
  readonly brokers: readonly BrokerDescription[];
  readonly zookeeper: Pick<ZooKeeper, 'kind' | 'connectString'>;
  readonly dataDirectory: string;
  /** For `connectCluster`. */
  readonly address: string;
}

const ZOOKEEPER_KINDS: Record<ZooKeeper['kind'], string> = {
  embedded: 'embedded, for laptops and tests only',
  local: 'local, the one installed here',
  docker: 'docker, in a container',
  external: 'external',
};

function formatTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [headings, ...rows];
  const widths = headings.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export async function reportOn(backend: Backend): Promise<ClusterReport> {
  const { controllerId, problems } = await backend.call('inspect', {});
  const description = backend.describe();
  return {
    healthy: problems.length === 0,
    problems,
    controller: controllerId ?? null,
    bootstrapServers: description.brokers.flatMap(({ address }) => address || []),
    ...description,
    address: backend.address,
  };
}

export function formatReport(report: ClusterReport): string {
  const { brokers, zookeeper } = report;
  const rows = brokers.map(({ id, state, pid, address, httpAddress }) => [
    String(id),
    id === report.controller ? `${state}, controller` : state,
    String(pid ?? '-'),
    address,
    `http://${httpAddress}/metrics`,
  ]);
  const external = brokers.flatMap(({ externalAddress }) => externalAddress ?? []);
  return [
    formatTable(['BROKER', 'STATE', 'PID', 'ADDRESS', 'METRICS'], rows),
    '',
    `Bootstrap servers  ${report.bootstrapServers.join(',')}`,
    ...(external.length > 0 ? [`From containers    ${external.join(',')}`] : []),
    `ZooKeeper          ${zookeeper.connectString} (${ZOOKEEPER_KINDS[zookeeper.kind]})`,
    `Data and logs      ${report.dataDirectory}`,
    `Health             ${report.healthy ? 'healthy' : 'not healthy'}`,
    ...report.problems.map((problem) => `  - ${problem}`),
  ].join('\n');
}
