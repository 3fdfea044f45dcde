import { randomBelow, seededRandom, toError } from '@odradek/platform';
import { measureCoverage } from './coverage.ts';
import { LossBudget } from './faults/disk-faults.ts';
import { Nemesis } from './faults/nemesis.ts';
import { SimulatedCluster } from './simulated-cluster.ts';
import { AdminWorkload } from './workloads/admin.ts';
import { ConsumerGroupsWorkload } from './workloads/consumer-groups.ts';
import { DeletionsWorkload } from './workloads/deletions.ts';
import { GroupsWorkload } from './workloads/groups.ts';
import { drillOutage } from './workloads/outage-drill.ts';
import { RecordsWorkload } from './workloads/records.ts';
import { ScratchTopicWorkload } from './workloads/scratch-topic.ts';
import { ShareGroupWorkload } from './workloads/share-group.ts';
import { COMPACTED } from './workloads/topics.ts';
import { JOURNAL, TransactionsWorkload } from './workloads/transactions.ts';
import type { Workload } from './workloads/workload.ts';
import type { Trace } from './world/trace.ts';

const FAULTS_MS = 4000;
/** How long the cluster may take to heal once the faults are over. */
const HEALING_MS = 30_000;
/** The share of runs that end with an outage of ZooKeeper and no other fault. */
const DRILL_SHARE = 0.1;

export interface SeedResult {
  readonly seed: number;
  readonly trace: Trace;
  readonly eventCount: number;
  readonly simulatedMs: number;
  /** How often each rare path was taken, and each fault struck. */
  readonly coverage: ReadonlyMap<string, number>;
  readonly failure: Error | undefined;
}

export const hasTransactions = (seed: number): boolean => seed % 2 === 0;

/** The seed decides the cluster's shape, the faults, and every delay. */
export async function runSeed(seed: number): Promise<SeedResult> {
  const random = seededRandom(~seed);
  const syncsEveryWrite = random.fraction() < 0.15;
  const options = {
    seed,
    brokerCount: 3 + randomBelow(random, 3),
    logDirectoryCount: 1 + randomBelow(random, 2),
    overrides: {
      'failover.mode': random.fraction() < 0.8 ? 'fast' : 'session-timeout',
      ...(seed % 3 === 0 && {
        'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
      }),
      // A group's migration is one batch.
      'offsets.topic.segment.bytes': '6000',
      ...(syncsEveryWrite && { 'log.flush.interval.messages': '1' }),
    },
  };
  const cluster = new SimulatedCluster(options);
  const { trace, scheduler } = cluster.world;
  trace.record('simulator', 'info', 'The cluster', options);
  const coverage = measureCoverage(cluster);
  const nemesis = new Nemesis(cluster, new LossBudget(syncsEveryWrite));
  const workloads = [
    ...(hasTransactions(seed) ? transactionalWork : plainWork)(cluster),
    new DeletionsWorkload(cluster, hasTransactions(seed)),
    new ConsumerGroupsWorkload(
      cluster,
      hasTransactions(seed) ? ['journal', 'balances', 'registry'] : ['ledger', 'table', 'registry'],
    ),
    new ShareGroupWorkload(
      cluster,
      hasTransactions(seed)
        ? { plain: 'journal', compacted: 'balances' }
        : { plain: 'ledger', compacted: 'table' },
    ),
    new AdminWorkload(cluster),
  ];
  const script = async (): Promise<void> => {
    await workThroughFaults(cluster, nemesis, workloads);
    if (random.fraction() < DRILL_SHARE) await drillOutage(cluster, new RecordsWorkload(cluster, 'drill', 2));
  };
  const failure = await cluster.run(script).then(() => undefined, toError);
  return { seed, trace, eventCount: scheduler.eventCount, simulatedMs: scheduler.nowMs, coverage, failure };
}

function plainWork(cluster: SimulatedCluster): Workload[] {
  return [
    new RecordsWorkload(cluster, 'ledger', 2),
    new RecordsWorkload(cluster, 'table', 1, COMPACTED),
    new GroupsWorkload(cluster, 'ledger'),
    new ScratchTopicWorkload(cluster),
  ];
}

function transactionalWork(cluster: SimulatedCluster): Workload[] {
  return [new TransactionsWorkload(cluster), new GroupsWorkload(cluster, JOURNAL.topic)];
}

async function workThroughFaults(
  cluster: SimulatedCluster,
  nemesis: Nemesis,
  workloads: readonly Workload[],
): Promise<void> {
  for (const workload of workloads)
    await cluster.within(HEALING_MS, `preparing ${workload.name}`, workload.prepare());
  const endMs = cluster.nowMs + FAULTS_MS;
  const isOver = (): boolean => cluster.nowMs >= endMs;
  await Promise.all([
    nemesis.run(FAULTS_MS).then(() => cluster.untilHealthy(HEALING_MS)),
    ...workloads.map((workload) =>
      cluster.within(FAULTS_MS + 2 * HEALING_MS, workload.name, workload.run(isOver)),
    ),
  ]);
  await cluster.untilAtRest(HEALING_MS);
  for (const workload of workloads)
    await cluster.within(HEALING_MS, `verifying ${workload.name}`, workload.verify());
}
