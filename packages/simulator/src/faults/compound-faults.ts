// Combinations that reach paths which single faults hardly ever do.
import { SESSION_TIMEOUT_MS, type SimulatedCluster } from '../simulated-cluster.ts';
import { allOf, type Faults, lasting } from './fault.ts';
import { bothWays, cut } from './network-faults.ts';
import { crash, shutDown } from './process-faults.ts';

const SLOW_LINK_MS = 250;

export function compoundFaults(cluster: SimulatedCluster): Faults {
  const { links, random, scheduler } = cluster.world;
  const hosts = cluster.machines.map(({ host }) => host);
  return {
    'long isolation of the controller': () =>
      cluster.controller &&
      lasting(4 * SESSION_TIMEOUT_MS, cut(cluster, bothWays(cluster.controller.host, hosts))),
    'shutdown in isolation': (victim) =>
      victim.isRunning
        ? lasting(
            2.2 * SESSION_TIMEOUT_MS,
            allOf([cut(cluster, bothWays(victim.host, hosts)), shutDown(cluster, victim)]),
          )
        : undefined,
    // The second crash overtakes the proposals that would bring the first victim back into the ISR.
    'two crashes while ISR changes travel slowly': (victim) => {
      const { controller } = cluster;
      if (!controller || controller === victim) return undefined;
      const others = cluster.machines.filter((machine) => machine !== controller);
      const delayAll = (delayMs: number): void => {
        for (const { host } of others) if (host !== victim.host) links.delay(host, controller.host, delayMs);
      };
      delayAll(SLOW_LINK_MS);
      crash(victim)();
      const second = scheduler.after(2 * SLOW_LINK_MS * random.fraction(), () =>
        crash(cluster.pick(others))(),
      );
      return lasting(3 * SLOW_LINK_MS, () => {
        second.cancel();
        delayAll(0);
      });
    },
  };
}
