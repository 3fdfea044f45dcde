import { existsSync, readFileSync } from 'node:fs';
import { afterAll, afterEach } from 'vitest';
import { startCluster, type Cluster, type ClusterOptions } from '@odradek/cluster';
import { whyUnavailable } from '../../packages/cluster/src/zookeeper/index.ts';

const TAIL_LINES = Number(process.env.ODRADEK_TEST_LOG_LINES ?? 30);

const openClusters = new Set<Cluster>();
/** Of the clusters that the current test has closed, whose files are gone. */
let savedTails: string[] = [];

function logTails(cluster: Cluster): string[] {
  return cluster.brokers
    .filter(({ logFile }) => existsSync(logFile))
    .map(({ id, state, logFile }) => {
      const lines = readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-TAIL_LINES);
      return [`--- broker ${id} (${state}) ---`, ...lines].join('\n');
    });
}

afterEach(({ task }) => {
  if (task.result?.state === 'fail') {
    console.error([...savedTails, ...[...openClusters].flatMap(logTails)].join('\n'));
  }
  savedTails = [];
});

afterAll(() => Promise.all([...openClusters].map((cluster) => cluster.close())));

/** A real ZooKeeper wherever there is one. */
export async function testZooKeeper(): Promise<ClusterOptions['zookeeper']> {
  if (process.env.ODRADEK_TEST_ZOOKEEPER) return process.env.ODRADEK_TEST_ZOOKEEPER as 'auto';
  if (!(await whyUnavailable('docker'))) return 'docker';
  const reason = await whyUnavailable('local');
  if (!reason) return 'local';
  if (process.env.CI) throw new Error(`CI must test against a real ZooKeeper, but ${reason}.`);
  return 'embedded';
}

/** Prints the end of each broker's log when a test fails, and closes what a file leaves open. */
export async function startClusterAtDefaults(options: ClusterOptions = {}): Promise<Cluster> {
  const cluster = await startCluster({ zookeeper: options.zookeeper ?? (await testZooKeeper()), ...options });
  const closeCluster = cluster.close;
  const close = () => {
    if (openClusters.delete(cluster)) savedTails.push(...logTails(cluster));
    return closeCluster();
  };
  openClusters.add(cluster);
  return Object.assign(cluster, { close, [Symbol.asyncDispose]: close });
}

/** The same, but groups form at once, which spares each test of one the wait. */
export function startTestCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const overrides = { 'group.initial.rebalance.delay.ms': 0, ...options.overrides };
  return startClusterAtDefaults({ ...options, overrides });
}
