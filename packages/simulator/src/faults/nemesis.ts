import { randomBelow } from '@odradek/platform';
import { SESSION_TIMEOUT_MS, type SimulatedCluster } from '../simulated-cluster.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { ZOOKEEPER_HOST } from '../world/zookeeper.ts';

/** Does the harm and returns how to undo it, or returns nothing if it cannot strike now. */
type Fault = (victim: BrokerMachine) => (() => void) | undefined;

const MEAN_PAUSE_MS = 500;
const RESTART_DELAY_MS = 100;
const nothing = (): void => undefined;

/** Injects faults within the budget: fewer than min.insync.replicas brokers lose data before the cluster has healed. */
export class Nemesis {
  readonly #cluster: SimulatedCluster;
  readonly #remedies = new Set<() => void>();
  #lossyMachine: BrokerMachine | undefined;

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    // As a supervisor would. A broker may end itself, for one when all its directories have failed.
    for (const machine of cluster.machines) {
      machine.onExit = () => cluster.world.scheduler.after(RESTART_DELAY_MS, () => this.#start(machine));
    }
  }

  /** Each run draws on some of the kinds only: a few together reach deeper than all at once. */
  async run(isOver: () => boolean): Promise<void> {
    const { world } = this.#cluster;
    const all = Object.entries(this.#faults());
    const kinds = Array.from({ length: 2 + randomBelow(world.random, 6) }, () => this.#cluster.pick(all));
    while (!isOver()) {
      if (this.#remedies.size === 0 && this.#cluster.whyUnhealthy() === undefined)
        this.#lossyMachine = undefined;
      const [name, fault] = this.#cluster.pick(kinds);
      const victim =
        (world.random.fraction() < 0.3 ? this.#cluster.controller : undefined) ??
        this.#cluster.pick(this.#cluster.machines);
      this.#strike(`${name}: ${victim.host}`, fault(victim));
      await this.#cluster.sleep(this.#skewed(3 * MEAN_PAUSE_MS));
    }
    for (const remedy of this.#remedies) remedy();
    world.trace.record('nemesis', 'fault', 'The faults are over');
  }

  #strike(name: string, undo: (() => void) | undefined): void {
    if (!undo) return;
    const { scheduler, trace } = this.#cluster.world;
    trace.record('nemesis', 'fault', name);
    const remedy = (): void => {
      if (!this.#remedies.delete(remedy)) return;
      if (undo !== nothing) trace.record('nemesis', 'fault', `Ends: ${name}`);
      undo();
    };
    this.#remedies.add(remedy);
    scheduler.after(this.#skewed(2.5 * SESSION_TIMEOUT_MS), remedy);
  }

  /** Mostly short, so that one fault often lands in the middle of the answer to another. */
  #skewed(maxMs: number): number {
    return maxMs * this.#cluster.world.random.fraction() ** 2;
  }

  #faults(): Record<string, Fault> {
    return {
      ...this.#processFaults(),
      ...this.#diskFaults(),
      ...this.#networkFaults(),
      ...this.#zooKeeperFaults(),
    };
  }

  #processFaults(): Record<string, Fault> {
    const { world, machines } = this.#cluster;
    const pause = (threads: BrokerMachine['threads']): (() => void) => {
      for (const thread of threads) thread.pause();
      return () => threads.forEach((thread) => thread.resume());
    };
    return {
      crash: (victim) => (victim.crash(), () => this.#start(victim)),
      'crash of every broker': () => {
        for (const machine of machines) machine.crash();
        return () => machines.forEach((machine) => this.#start(machine));
      },
      'crash amid disk operations': (victim) => {
        let remaining = 1 + randomBelow(world.random, 30);
        victim.onDiskAccess = () => void (--remaining === 0 && victim.crash());
        return () => ((remaining = 0), this.#start(victim));
      },
      'controlled shutdown': (victim) => {
        const { broker } = victim;
        victim.stop();
        const hasStopped = (): string | undefined =>
          broker && victim.broker === broker ? `${victim.host} has not stopped` : undefined;
        return () =>
          void this.#cluster
            .until(hasStopped)
            .then(() => this.#cluster.sleep(1))
            .then(() => this.#start(victim));
      },
      'pause of the process': (victim) => pause(victim.threads),
      'pause of one thread': (victim) =>
        victim.isRunning ? pause([this.#cluster.pick(victim.threads)]) : undefined,
      'death of a fetcher thread': (victim) => (victim.threads.slice(2)[0]?.kill(), nothing),
      'clock jump': (victim) => (
        world.jumpWallClock(victim.host, (world.random.fraction() - 0.5) * 7_200_000),
        nothing
      ),
    };
  }

  #diskFaults(): Record<string, Fault> {
    const lossy =
      (harm: (victim: BrokerMachine) => void): Fault =>
      (victim) => {
        if ((this.#lossyMachine ??= victim) !== victim) return undefined;
        harm(victim);
        return () => this.#start(victim);
      };
    const failing =
      (mode: 'broken' | 'full'): Fault =>
      (victim) => {
        const directory = this.#cluster.pick(victim.logDirectories);
        victim.diskFaults.set(directory, mode);
        // As in Kafka, a directory comes back only with a restart.
        return () => (victim.diskFaults.delete(directory), victim.crash(), this.#start(victim));
      };
    return {
      'power loss': lossy((victim) => victim.losePower()),
      'wiped disk': lossy(
        (victim) => (victim.crash(), victim.logDirectories.forEach((path) => victim.wipe(path))),
      ),
      'wiped directory': lossy(
        (victim) => (victim.crash(), victim.wipe(this.#cluster.pick(victim.logDirectories))),
      ),
      'disk errors': failing('broken'),
      'full disk': failing('full'),
    };
  }

  #networkFaults(): Record<string, Fault> {
    const { world, machines } = this.#cluster;
    const { links, network, random } = world;
    const brokers = machines.map(({ host }) => host);
    const someHost = (): string => this.#cluster.pick([...brokers, ZOOKEEPER_HOST, 'producer-0']);
    const cut = (pairs: (readonly [string, string])[]): (() => void) => {
      const between = pairs.filter(([from, to]) => from !== to);
      for (const [from, to] of between) links.cut(from, to);
      world.trace.record('nemesis', 'fault', `Cutting ${between.map((pair) => pair.join('>')).join(' ')}`);
      return () => between.forEach(([from, to]) => links.heal(from, to));
    };
    const bothWays = (host: string, others: string[]): [string, string][] =>
      others.flatMap((other): [string, string][] => [
        [host, other],
        [other, host],
      ]);
    return {
      'cut link': ({ host }) => cut(bothWays(host, [someHost()])),
      'one-way cut': ({ host }) => cut([this.#cluster.pick(bothWays(host, [someHost()]))]),
      'isolation from the brokers': ({ host }) => cut(bothWays(host, brokers)),
      'isolation from all but clients': ({ host }) => cut(bothWays(host, [...brokers, ZOOKEEPER_HOST])),
      'delayed link': ({ host }) => {
        const [from, to] = this.#cluster.pick(bothWays(host, [someHost()]));
        links.delay(from, to, random.fraction() * 700);
        return () => links.heal(from, to);
      },
      'reset connections': ({ host }) => (
        bothWays(host, [someHost()]).forEach(([from, to]) => network.resetConnections(from, to)),
        nothing
      ),
    };
  }

  #zooKeeperFaults(): Record<string, Fault> {
    const { zookeeper, random } = this.#cluster.world;
    return {
      'session expiry': ({ host }) => (zookeeper.expireSessionsOf(host), nothing),
      'ZooKeeper restart': () => (zookeeper.stop(), () => zookeeper.start()),
      'lost ZooKeeper replies': () => {
        zookeeper.fateOfWrite = () =>
          random.fraction() < 0.6 ? 'normal' : random.fraction() < 0.7 ? 'lose-reply' : 'lose-request';
        return () => (zookeeper.fateOfWrite = () => 'normal');
      },
    };
  }

  #start(machine: BrokerMachine): void {
    if (!machine.isRunning) machine.start();
  }
}
