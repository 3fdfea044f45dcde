import { randomBelow } from '@odradek/platform';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import type { Actor } from '../world/actor.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { allOf, type Faults, lasting, NO_REMEDY, type Remedy } from './fault.ts';

const MAX_STOP_MS = 40_000;
const MAX_CLOCK_JUMP_MS = 3_600_000;
/** Longer than the control thread waits for the main one. */
const LONG_HANG_MS = 5500;
const FETCHER_DEATH = /has died.*The thread was killed/;

export function pause(threads: readonly Actor[]): Remedy {
  for (const thread of threads) thread.pause();
  return () => threads.forEach((thread) => thread.resume());
}

export function crash(victim: BrokerMachine): Remedy {
  victim.crash();
  return () => victim.start();
}

/** `whenStopped` runs while the broker is down. */
export function shutDown(cluster: SimulatedCluster, victim: BrokerMachine, whenStopped = NO_REMEDY): Remedy {
  const stopped = cluster.within(MAX_STOP_MS, `the shutdown of ${victim.host}`, victim.stop()).then(() => {
    if (!victim.isRunning) whenStopped();
  });
  return () => void stopped.then(() => victim.start());
}

export function processFaults(cluster: SimulatedCluster): Faults {
  const { world, machines } = cluster;
  return {
    crash,
    'crash and instant restart': (victim) => {
      victim.crash();
      victim.start();
      return NO_REMEDY;
    },
    'crash of every broker': () => allOf(machines.map(crash)),
    'crash amid disk operations': (victim) => {
      let remaining = 1 + randomBelow(world.random, 30);
      victim.onDiskAccess = () => {
        if (--remaining === 0) victim.crash();
      };
      return () => {
        remaining = 0;
        victim.start();
      };
    },
    'controlled shutdown': (victim) => (victim.isRunning ? shutDown(cluster, victim) : undefined),
    'pause of the process': (victim) => (victim.isRunning ? pause(victim.threads) : undefined),
    'pause of one thread': (victim) => (victim.isRunning ? pause([cluster.pick(victim.threads)]) : undefined),
    'hang of the main thread': (victim) => (victim.isRunning ? pause(victim.threads.slice(0, 1)) : undefined),
    'long hang of the main thread': (victim) =>
      victim.isRunning ? lasting(LONG_HANG_MS, pause(victim.threads.slice(0, 1))) : undefined,
    'death of a fetcher thread': (victim) => {
      const fetchers = victim.threads.filter(({ name }) => name.startsWith('fetcher'));
      if (fetchers.length === 0) return undefined;
      cluster.complaints.excuse(victim.host, FETCHER_DEATH);
      cluster.pick(fetchers).kill();
      return NO_REMEDY;
    },
    'clock jump': (victim) => {
      world.jumpWallClock(victim.host, (2 * world.random.fraction() - 1) * MAX_CLOCK_JUMP_MS);
      return NO_REMEDY;
    },
  };
}
