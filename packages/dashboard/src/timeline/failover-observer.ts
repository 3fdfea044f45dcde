import { Agent } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { type Load, nowMs, pollDelayMs, readSummary } from '@odradek/observer';
import { deferred, nodeClock, parseAddress, withTimeout } from '@odradek/platform';
import type { RegisteredBroker } from '@odradek/zookeeper';
import type { Failover } from '../messages.ts';
import { type Membership, ZooKeeperWatcher } from '../observe/zookeeper-watcher.ts';
import { Sentinel } from './sentinel.ts';
import type { FaultKind } from './steps.ts';
import { EXIT_PATIENCE_MS, Timeline } from './timeline.ts';

const TICK_MS = 250;

export interface ObserverOptions {
  /** `host:port` of a broker's HTTP listener, where the one that it registers cannot be reached from here. */
  readonly httpAddressOf?: (brokerId: number) => string;
}

/**
 * Feeds a timeline. Between failovers it costs three ZooKeeper watches and an idle connection to each broker.
 * Every time is that at which this process saw the step, so no clocks need agree, and each is an upper bound.
 */
export class FailoverObserver {
  /** Newest first. */
  failovers: readonly Failover[] = [];
  readonly zookeeper: ZooKeeperWatcher;
  readonly #timeline = new Timeline(() => this.#load?.leaderIds);
  readonly #agent = new Agent({ keepAlive: true });
  readonly #listeners = new Set<() => void>();
  /** By broker epoch, which no two registrations share. */
  readonly #sentinels = new Map<
    number,
    { broker: RegisteredBroker; sentinel: Sentinel; leftAtMs?: number }
  >();
  readonly #polledCacheIds = new Set<number>();
  #load: Load | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** Resolves once every broker is watched. */
  static async start(connectString: string, options?: ObserverOptions): Promise<FailoverObserver> {
    const observer = new FailoverObserver(connectString, options);
    await observer.zookeeper.connect();
    await observer.watching();
    return observer;
  }

  /** It sees nothing until its `zookeeper` is connected. */
  constructor(connectString: string, { httpAddressOf }: ObserverOptions = {}) {
    const reachable = (broker: RegisteredBroker): RegisteredBroker =>
      httpAddressOf ? { ...broker, httpEndpoint: parseAddress(httpAddressOf(broker.id)) ?? null } : broker;
    this.zookeeper = new ZooKeeperWatcher(connectString, (membership) =>
      this.#onMembership({ ...membership, registrations: membership.registrations.map(reachable) }),
    );
  }

  /** The brokers that are still registered, though their processes have ended. */
  get goneIds(): number[] {
    return [...this.#sentinels.values()]
      .filter(({ sentinel, leftAtMs }) => sentinel.isGone && leftAtMs === undefined)
      .map(({ broker }) => broker.id);
  }

  /** Resolves once each broker that has been seen to register is watched, or has proved out of reach. */
  async watching(): Promise<void> {
    await Promise.all([...this.#sentinels.values()].map(({ sentinel }) => sentinel.ready));
  }

  /** Called after each observation. `failovers` is a new array only if it has changed. */
  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }

  /** Call it just before a fault that closes no connection at once. It becomes the failover's 0 ms. */
  noteFault(brokerId: number, kind: FaultKind): void {
    this.#timeline.onFault(brokerId, kind, nowMs());
    this.#publish();
  }

  noteFaultEnded(brokerId: number): void {
    this.#timeline.onFaultEnded(brokerId);
    this.#publish();
  }

  /** The first write after a failover is one of this load's. */
  follow(load: Load): void {
    this.#load = load;
    load.onAcknowledged(({ partition, formerLeaderId, ...write }) => {
      if (formerLeaderId === undefined) return;
      if (this.#timeline.onWrite({ ...write, partition: `${load.topic}-${partition}`, formerLeaderId }))
        this.#publish();
    });
  }

  /** That broker's newest failover, once it has one in which no step is pending. */
  async completed(brokerId: number, timeoutMs: number): Promise<Failover> {
    const found = deferred<Failover>();
    const look = (): void => {
      const failover = this.failovers.find((each) => each.brokerId === brokerId);
      if (failover?.isComplete) found.resolve(failover);
    };
    this.#listeners.add(look);
    look();
    try {
      return await withTimeout(nodeClock, timeoutMs, `The failover of broker ${brokerId}`, found.promise);
    } finally {
      this.#listeners.delete(look);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    for (const { sentinel } of this.#sentinels.values()) sentinel.close();
    this.#agent.destroy();
    await this.zookeeper.close();
  }

  #onMembership(membership: Membership): void {
    for (const [epoch, watched] of this.#sentinels) {
      if (membership.registrations.some((broker) => broker.epoch === epoch)) continue;
      watched.leftAtMs ??= membership.atMs;
      // A dead container's address refuses nothing, so ZooKeeper may confirm a death before the sentinel can.
      const { closedAtMs } = watched.sentinel;
      if (closedAtMs !== undefined) this.#timeline.onGone(watched.broker, closedAtMs);
    }
    this.#timeline.onMembership(membership);
    for (const broker of membership.registrations) {
      if (this.#sentinels.has(broker.epoch)) continue;
      const sentinel = new Sentinel(broker, this.#agent, (atMs) => {
        this.#timeline.onGone(broker, atMs);
        this.#publish();
      });
      this.#sentinels.set(broker.epoch, { broker, sentinel });
    }
    for (const broker of membership.registrations) void this.#pollCache(broker);
    this.#publish();
  }

  async #pollCache(broker: RegisteredBroker): Promise<void> {
    if (this.#polledCacheIds.has(broker.id)) return;
    this.#polledCacheIds.add(broker.id);
    const startMs = nowMs();
    while (!this.#isClosed && this.#timeline.staleCacheIds.includes(broker.id)) {
      const answer = await readSummary(broker, this.#agent);
      // A broker that is joining has an empty cache, which proves nothing.
      if (typeof answer !== 'string' && answer.state !== 'joining') {
        this.#timeline.onCache(broker.id, answer.metadataCache.brokers, nowMs());
        this.#publish();
      }
      await delay(pollDelayMs(startMs));
    }
    this.#polledCacheIds.delete(broker.id);
  }

  #tick(): void {
    this.#timer = undefined;
    for (const [epoch, { sentinel, leftAtMs = Infinity }] of this.#sentinels) {
      if (nowMs() < leftAtMs + EXIT_PATIENCE_MS) continue;
      sentinel.close();
      this.#sentinels.delete(epoch);
    }
    this.#timeline.onTime(nowMs());
    this.#publish();
  }

  #publish(): void {
    if (this.#isClosed) return;
    const { failovers } = this.#timeline;
    if (JSON.stringify(failovers) !== JSON.stringify(this.failovers)) this.failovers = failovers;
    const isBusy =
      failovers.some(({ isComplete }) => !isComplete) ||
      [...this.#sentinels.values()].some(({ leftAtMs }) => leftAtMs !== undefined);
    if (isBusy) this.#timer ??= setTimeout(() => this.#tick(), TICK_MS);
    for (const listener of this.#listeners) listener();
  }
}
