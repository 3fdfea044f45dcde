import { type Clock, type Logger, type Random, seededRandom, type ThreadPlatform } from '@odradek/platform';
import { Actor } from './actor.ts';
import { Links } from './links.ts';
import { SimulatedNetwork } from './network.ts';
import { Scheduler } from './scheduler.ts';
import { Trace, type TraceLevel } from './trace.ts';
import { SimulatedZooKeeper } from './zookeeper.ts';

const START_OF_TIME_MS = 1_700_000_000_000;
/** A turn of the event loop takes time, or a loop that only defers would stop the clock. */
const TURN_MS = 0.01;

/** Everything outside the brokers: time, chance, the network and ZooKeeper, all from one seed. */
export class World {
  readonly random: Random;
  readonly scheduler = new Scheduler();
  readonly trace = new Trace(this.scheduler);
  readonly links: Links;
  readonly network: SimulatedNetwork;
  readonly zookeeper: SimulatedZooKeeper;
  readonly #wallClockSkewMs = new Map<string, number>();

  constructor(seed: number) {
    this.random = seededRandom(seed);
    this.links = new Links(this.scheduler, this.forkRandom());
    this.network = new SimulatedNetwork(this.links, this.forkRandom(), this.trace);
    this.zookeeper = new SimulatedZooKeeper(this.scheduler, this.links, this.forkRandom());
  }

  forkRandom(): Random {
    return seededRandom(this.random.fraction() * 2 ** 32);
  }

  jumpWallClock(host: string, byMs: number): void {
    this.#wallClockSkewMs.set(host, (this.#wallClockSkewMs.get(host) ?? 0) + byMs);
  }

  /** A new thread on `host`. */
  spawn(host: string, name: string): { actor: Actor; platform: ThreadPlatform } {
    const actor = new Actor(this.scheduler, host, name);
    const network = this.network.viewOf(actor);
    return {
      actor,
      platform: {
        clock: this.#clockOf(actor),
        random: this.forkRandom(),
        network,
        logger: this.#loggerOf(actor, undefined),
      },
    };
  }

  #clockOf(actor: Actor): Clock {
    return {
      nowMs: () =>
        Math.floor(START_OF_TIME_MS + this.scheduler.nowMs + (this.#wallClockSkewMs.get(actor.host) ?? 0)),
      monotonicMs: () => this.scheduler.nowMs,
      // Node's timers wait at least a millisecond.
      schedule: (delayMs, callback) => actor.after(Math.max(delayMs, 1), callback),
      defer: (callback) => void actor.after(TURN_MS, callback),
    };
  }

  #loggerOf(actor: Actor, bound: object | undefined): Logger {
    const at =
      (level: TraceLevel) =>
      (first: object | string, message = ''): void => {
        if (!actor.isAlive) return;
        const source = `${actor.host}/${actor.name}`;
        if (typeof first === 'string') this.trace.record(source, level, first, bound);
        else this.trace.record(source, level, message, { ...bound, ...first });
      };
    const child = (fields: object): Logger => this.#loggerOf(actor, { ...bound, ...fields });
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
  }
}
