import { randomBelow } from '@odradek/platform';
import { findFolder } from '../checkers/segment-files.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { type BrokerMachine, USUAL_DISK_LATENCY_MS } from '../world/broker-machine.ts';
import { allOf, type Fault, type Faults, lasting, type Remedy } from './fault.ts';
import { crash, shutDown } from './process-faults.ts';

const SLOW_DISK_LATENCY_MS = 150;
/** Several segments roll in this time. */
const STALLED_DISK_MS = 1000;
const DISK_FAILURE = /log directory.* (is offline|has failed|can be used)|are unreadable/;

/** Fewer than min.insync.replicas brokers, which here means one, may lose data before the cluster has healed. */
export class LossBudget {
  /** With a sync before each acknowledgement, a loss of power loses nothing that counts. */
  readonly isPowerLossFree: boolean;
  #spentOn: BrokerMachine | undefined;
  #threatCount = 0;

  constructor(isPowerLossFree: boolean) {
    this.isPowerLossFree = isPowerLossFree;
  }

  /** Lets `fault` strike only if the budget allows it. */
  charge(fault: Fault): Fault {
    return (victim) => {
      if ((this.#spentOn ??= victim) !== victim) return undefined;
      const remedy = fault(victim);
      if (!remedy) return undefined;
      this.#threatCount++;
      return allOf([remedy, () => this.#threatCount--]);
    };
  }

  /** Call it while the cluster is healthy, and no harm to a log is left. */
  renew(): void {
    if (this.#threatCount === 0) this.#spentOn = undefined;
  }
}

function losePower(victim: BrokerMachine): Remedy {
  victim.losePower();
  return () => victim.start();
}

export function failDirectory(
  cluster: SimulatedCluster,
  victim: BrokerMachine,
  directory: string,
  mode: 'broken' | 'full',
): Remedy {
  const withdrawExcuse = cluster.complaints.excuse(victim.host, DISK_FAILURE);
  victim.diskFaults.set(directory, mode);
  // As in Kafka, a directory comes back only with a restart.
  return () => {
    victim.diskFaults.delete(directory);
    // The excuse ends with the process that met the fault, once its exit has been judged.
    const [main] = victim.threads;
    if (main) main.onDeath(() => cluster.world.scheduler.after(0, withdrawExcuse));
    else withdrawExcuse();
    if (cluster.world.random.fraction() < 0.5) crash(victim)();
    else shutDown(cluster, victim)();
  };
}

export function diskFaults(cluster: SimulatedCluster, budget: LossBudget): Faults {
  const { random } = cluster.world;
  const powerLoss = (fault: Fault): Fault => (budget.isPowerLossFree ? fault : budget.charge(fault));
  /** After a clean stop, nothing but the files themselves can tell the broker of its loss. */
  const removing = (choosePaths: (victim: BrokerMachine) => readonly string[]): Fault =>
    budget.charge((victim) => {
      const remove = (): void => choosePaths(victim).forEach((path) => victim.wipe(path));
      if (!victim.isRunning) return undefined;
      const remedy = random.fraction() < 0.5 ? crash(victim) : undefined;
      if (remedy) remove();
      return remedy ?? shutDown(cluster, victim, remove);
    });
  return {
    'power loss': powerLoss(losePower),
    'power loss amid disk operations': powerLoss((victim) => {
      let remaining = 1 + randomBelow(random, 30);
      victim.onDiskAccess = () => {
        if (--remaining === 0) victim.losePower();
      };
      return () => {
        remaining = 0;
        victim.start();
      };
    }),
    'power loss while syncs stall': powerLoss((victim) => {
      victim.maxDiskLatencyMs = 3 * STALLED_DISK_MS;
      return lasting(STALLED_DISK_MS, () => {
        victim.maxDiskLatencyMs = USUAL_DISK_LATENCY_MS;
        losePower(victim)();
      });
    }),
    'power loss everywhere': (victim) =>
      budget.isPowerLossFree
        ? allOf(cluster.machines.map(losePower))
        : budget.charge(() => allOf([losePower(victim), ...cluster.machines.map(crash)]))(victim),
    'wiped disk': removing((victim) => victim.logDirectories),
    'wiped directory': removing((victim) => [cluster.pick(victim.logDirectories)]),
    'deleted partition folder': removing(({ files, logDirectories }) => {
      const { topicId, partition } = cluster.pick(cluster.partitions);
      return logDirectories.flatMap((directory) => findFolder(files, directory, topicId, partition) ?? []);
    }),
    'disk errors': (victim) => failDirectory(cluster, victim, cluster.pick(victim.logDirectories), 'broken'),
    'full disk': (victim) => failDirectory(cluster, victim, cluster.pick(victim.logDirectories), 'full'),
    'slow disk': (victim) => {
      victim.maxDiskLatencyMs = SLOW_DISK_LATENCY_MS;
      return () => (victim.maxDiskLatencyMs = USUAL_DISK_LATENCY_MS);
    },
  };
}
