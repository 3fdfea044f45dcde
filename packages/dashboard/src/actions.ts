import type { BrokerState, Cluster } from '@odradek/cluster';
import { UserError } from '@odradek/platform';
import type { BrokerAction, BrokerView } from './messages.ts';
import type { FailoverObserver } from './timeline/failover-observer.ts';

/** Each is a process of this machine, and a button is easily pressed. */
const MAX_BROKERS = 12;
const ISOLATED_FROM = ['brokers', 'zookeeper'] as const;

const ACTIONS_BY_STATE: Record<BrokerState, readonly BrokerAction[]> = {
  running: ['kill', 'stop', 'pause', 'isolate', 'restart'],
  paused: ['kill', 'resume'],
  hung: ['kill', 'resume'],
  starting: ['kill'],
  stopping: ['kill'],
  stopped: ['restart'],
};

/** The buttons, for a cluster that this process runs. */
export class Actions {
  readonly #cluster: Cluster;
  readonly #observer: FailoverObserver;
  readonly #isolatedIds = new Set<number>();

  constructor(cluster: Cluster, observer: FailoverObserver) {
    this.#cluster = cluster;
    this.#observer = observer;
  }

  get canAddBroker(): boolean {
    return this.#cluster.brokers.length < MAX_BROKERS;
  }

  describe(brokerId: number): Pick<BrokerView, 'fault' | 'actions'> {
    const state = this.#cluster.brokers.find(({ id }) => id === brokerId)?.state;
    if (!state) return { fault: null, actions: [] };
    const actions = ACTIONS_BY_STATE[state];
    const pause = actions.includes('resume') ? 'paused' : null;
    if (!this.#isolatedIds.has(brokerId)) return { fault: pause, actions };
    // A broker that is cut off can neither hand over nor join.
    const possible = actions.filter((action) => !['isolate', 'stop', 'restart'].includes(action));
    return { fault: pause ?? 'isolated', actions: [...possible, 'reconnect'] };
  }

  async addBroker(): Promise<void> {
    if (!this.canAddBroker) throw new UserError(`The dashboard adds no brokers beyond ${MAX_BROKERS}.`);
    await this.#cluster.addBroker();
  }

  async perform(action: BrokerAction, brokerId: number): Promise<void> {
    const broker = this.#cluster.broker(brokerId);
    if (!this.describe(brokerId).actions.includes(action))
      throw new UserError(
        `Cannot ${action} broker ${brokerId} now: it is ${this.describe(brokerId).fault ?? broker.state}.`,
      );
    switch (action) {
      case 'kill':
        return broker.kill();
      case 'stop':
      case 'pause':
        this.#observer.noteFault(brokerId, action);
        return broker[action]();
      case 'resume':
        await broker.resume();
        this.#noteRecovery(brokerId);
        return;
      case 'isolate':
        this.#isolatedIds.add(brokerId);
        this.#observer.noteFault(brokerId, action);
        await Promise.all(ISOLATED_FROM.map((end) => this.#cluster.cut(brokerId, end)));
        return;
      case 'reconnect':
        await this.#reconnect(brokerId);
        this.#noteRecovery(brokerId);
        return;
      case 'restart':
        if (broker.state === 'running') await this.perform('stop', brokerId);
        return broker.start();
    }
  }

  async #reconnect(brokerId: number): Promise<void> {
    this.#isolatedIds.delete(brokerId);
    await Promise.all(ISOLATED_FROM.map((end) => this.#cluster.heal(brokerId, end)));
    // That has also healed its links to the others that are cut off.
    await Promise.all([...this.#isolatedIds].map((other) => this.#cluster.cut(other, 'brokers')));
  }

  #noteRecovery(brokerId: number): void {
    if (this.describe(brokerId).fault === null) this.#observer.noteFaultEnded(brokerId);
  }
}
