import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import { SESSION_TIMEOUT_MS, type SimulatedCluster } from '../simulated-cluster.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { hostOf, type TraceLine } from '../world/trace.ts';
import { compoundFaults } from './compound-faults.ts';
import { damageFaults } from './damage-faults.ts';
import { diskFaults, type LossBudget } from './disk-faults.ts';
import { type Fault, NO_REMEDY, type Remedy } from './fault.ts';
import { END_OF_TRANSACTION, MOMENTS } from './moments.ts';
import { networkFaults } from './network-faults.ts';
import { processFaults } from './process-faults.ts';
import { znodeFaults } from './znode-faults.ts';
import { zooKeeperFaults } from './zookeeper-faults.ts';

const MAX_PAUSE_MS = 1800;
const MAX_AMBUSHES = 6;
/** A few round trips: about as long as the steps that an ambush aims at. */
const MAX_AMBUSH_DELAY_MS = 5;
const MAX_FAULT_MS = 2.5 * SESSION_TIMEOUT_MS;
/** Long enough for the slowest defences: an isolated controller resigns, and a hung broker leaves. */
const MAX_STUBBORN_FAULT_MS = 9000;

/** Injects faults: at random times, and in ambush at the moments that matter. */
export class Nemesis {
  readonly #cluster: SimulatedCluster;
  readonly #budget: LossBudget;
  /** Each run draws on some of the faults and moments only: a few together reach deeper than all at once. */
  readonly #faults: readonly [name: string, fault: Fault][];
  readonly #moments: [name: string, sign: RegExp][];
  readonly #remedies = new Set<Remedy>();
  /** Its faults last long, and are not cut short at the end. */
  readonly #isStubborn: boolean;
  #ambushesLeft = MAX_AMBUSHES;
  #earliestEndMs = 0;
  #isOver = false;

  constructor(cluster: SimulatedCluster, budget: LossBudget) {
    this.#cluster = cluster;
    this.#budget = budget;
    const some = <T>(choices: readonly T[], count: number): T[] =>
      Array.from({ length: count }, () => cluster.pick(choices));
    const { random } = cluster.world;
    const faults = {
      ...processFaults(cluster),
      ...diskFaults(cluster, budget),
      ...damageFaults(cluster, budget),
      ...networkFaults(cluster),
      ...zooKeeperFaults(cluster),
      ...znodeFaults(cluster),
      ...compoundFaults(cluster),
    };
    this.#faults = some(Object.entries(faults), 2 + randomBelow(random, 6));
    this.#isStubborn = random.fraction() < 0.15;
    this.#moments = some(Object.entries(MOMENTS), randomBelow(random, 5));
    if (random.fraction() < 0.6) this.#moments.push(END_OF_TRANSACTION);
  }

  async run(durationMs: number): Promise<void> {
    const cluster = this.#cluster;
    const { trace, random } = cluster.world;
    const endMs = cluster.nowMs + durationMs;
    const stopAmbushes = trace.onLine((line) => this.#lieInWait(line));
    while (cluster.nowMs < endMs) {
      this.#strike(random.fraction() < 0.3 ? cluster.controller : undefined, '');
      await cluster.sleep(Math.min(this.#skewed(MAX_PAUSE_MS), endMs - cluster.nowMs + 1));
    }
    stopAmbushes();
    this.#isOver = true;
    while (cluster.nowMs < this.#earliestEndMs || (this.#isStubborn && this.#remedies.size > 0))
      await cluster.sleep(100);
    for (const remedy of this.#remedies) remedy();
    trace.record('nemesis', 'fault', 'The faults are over');
  }

  #lieInWait(line: TraceLine): void {
    const { world } = this.#cluster;
    const [moment] = this.#moments.find(([, sign]) => sign.test(line.message)) ?? [];
    if (!moment || this.#ambushesLeft === 0 || world.random.fraction() < 0.5) return;
    this.#ambushesLeft--;
    const target = world.random.fraction() < 0.7 ? this.#machineAtWork(line) : undefined;
    world.scheduler.after(this.#skewed(MAX_AMBUSH_DELAY_MS), () =>
      this.#strike(target, `, inside ${moment}`),
    );
  }

  /** The broker that logged the line, or else the coordinator that the client is calling. */
  #machineAtWork(line: TraceLine): BrokerMachine | undefined {
    const { machines, partitions } = this.#cluster;
    const coordinatorId = partitions.find(({ topic }) => topic === TRANSACTION_STATE_TOPIC)?.leader;
    return (
      machines.find(({ host }) => host === hostOf(line)) ??
      machines.find(({ brokerId }) => brokerId === coordinatorId)
    );
  }

  #strike(target: BrokerMachine | undefined, occasion: string): void {
    if (this.#isOver) return;
    const cluster = this.#cluster;
    const { scheduler, trace, random } = cluster.world;
    if (cluster.isHealthy && !cluster.harmed.whyUnmended()) this.#budget.renew();
    const [kind, fault] = cluster.pick(this.#faults);
    const victim = target ?? cluster.pick(cluster.machines);
    const undo = fault(victim);
    if (!undo) return;
    trace.record('nemesis', 'fault', `Strikes: ${kind}, at ${victim.host}${occasion}`);
    if (undo === NO_REMEDY) return;
    const remedy = (): void => {
      if (!this.#remedies.delete(remedy)) return;
      trace.record('nemesis', 'fault', `Ends: ${kind}, at ${victim.host}`);
      undo();
    };
    this.#remedies.add(remedy);
    const { minDelayMs = 0 } = undo;
    const drawnMs = this.#isStubborn ? random.fraction() * MAX_STUBBORN_FAULT_MS : this.#skewed(MAX_FAULT_MS);
    this.#earliestEndMs = Math.max(this.#earliestEndMs, cluster.nowMs + minDelayMs);
    scheduler.after(Math.max(drawnMs, minDelayMs), remedy);
  }

  /** Mostly short, so that one fault often lands in the middle of the answer to another. */
  #skewed(maxMs: number): number {
    return maxMs * this.#cluster.world.random.fraction() ** 2;
  }
}
