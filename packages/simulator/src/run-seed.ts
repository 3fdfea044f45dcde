import { randomBelow, seededRandom, toError } from '@odradek/platform';
import { Nemesis } from './faults/nemesis.ts';
import { SimulatedCluster } from './simulated-cluster.ts';
import { AdminWorkload } from './workloads/admin.ts';
import { GroupsWorkload } from './workloads/groups.ts';
import { RecordsWorkload } from './workloads/records.ts';
import type { Trace } from './world/trace.ts';

const FAULTS_MS = 6000;
/** How long the cluster may take to heal once the faults are over. */
const HEALING_MS = 30_000;

export interface SeedResult {
  readonly seed: number;
  readonly trace: Trace;
  readonly eventCount: number;
  readonly simulatedMs: number;
  readonly failure: Error | undefined;
}

/** The seed decides the cluster's shape, the faults, and every delay. */
export async function runSeed(seed: number): Promise<SeedResult> {
  const random = seededRandom(~seed);
  const cluster = new SimulatedCluster({
    seed,
    brokerCount: 3 + randomBelow(random, 3),
    logDirectoryCount: 1 + randomBelow(random, 2),
    overrides: { 'failover.mode': random.fraction() < 0.8 ? 'fast' : 'session-timeout' },
  });
  const workloads = [
    new RecordsWorkload(cluster, 'ledger', 2),
    new RecordsWorkload(cluster, 'table', 1, {
      'cleanup.policy': 'compact',
      'segment.bytes': '500',
      'min.cleanable.dirty.ratio': '0.1',
    }),
    new GroupsWorkload(cluster, 'ledger'),
    new AdminWorkload(cluster),
  ];
  const script = async (): Promise<void> => {
    for (const workload of workloads) await workload.prepare();
    const endMs = cluster.nowMs + FAULTS_MS;
    const isOver = (): boolean => cluster.nowMs >= endMs;
    const faults = new Nemesis(cluster).run(isOver).then(() => cluster.untilHealthy(HEALING_MS));
    await Promise.all([faults, ...workloads.map((workload) => workload.run(isOver))]);
    await cluster.untilHealthy(HEALING_MS);
    for (const workload of workloads) await workload.verify();
  };
  const failure = await cluster.run(script).then(() => undefined, toError);
  const { trace, scheduler } = cluster.world;
  return { seed, trace, eventCount: scheduler.eventCount, simulatedMs: scheduler.nowMs, failure };
}
