import type { BrokerState, Call, InputOf } from '@odradek/cluster';
import { UserError } from '@odradek/platform';
import type { BrokerAction, BrokerView } from '../messages.ts';
import type { FailoverObserver } from '../timeline/failover-observer.ts';
import type { FaultChange, FaultsView } from '../trace-messages.ts';
import { type Faults, faultsView, isIsolated } from './fault-views.ts';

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

/**
 * The buttons, for a cluster that this process runs. The command line and tests act on it too, so what is in force
 * is asked of the cluster, and never remembered from a press.
 */
export class Actions {
  readonly #operate: Call;
  readonly #observer: FailoverObserver;
  /** Those whose pause or isolation began a timeline. */
  readonly #struckIds = new Set<number>();
  #states = new Map<number, BrokerState>();
  #faults: Faults = { faults: [] };

  constructor(operate: Call, observer: FailoverObserver) {
    this.#operate = operate;
    this.#observer = observer;
  }

  get canAddBroker(): boolean {
    return this.#states.size < MAX_BROKERS;
  }

  get faults(): FaultsView {
    return faultsView(this.#faults);
  }

  /** Whether a timeline may be waiting for the end of a fault, which only `refresh` can see. */
  get hasStruck(): boolean {
    return this.#struckIds.size > 0;
  }

  async refresh(): Promise<void> {
    const struckIds = [...this.#struckIds];
    try {
      const [{ brokers }, faults] = await Promise.all([
        this.#operate('describe', {}),
        this.#operate('faults', {}),
      ]);
      this.#states = new Map(brokers.map(({ id, state }) => [id, state]));
      this.#faults = faults;
    } catch (error) {
      // The cluster is closing, and the dashboard with it.
      if (error instanceof UserError) return;
      throw error;
    }
    for (const id of struckIds) {
      if (this.describe(id).fault !== null || !this.#struckIds.delete(id)) continue;
      if (this.#states.get(id) === 'running') this.#observer.noteFaultEnded(id);
    }
  }

  /** As of the last `refresh`. */
  describe(brokerId: number): Pick<BrokerView, 'fault' | 'actions'> {
    const state = this.#states.get(brokerId);
    if (!state) return { fault: null, actions: [] };
    const actions = ACTIONS_BY_STATE[state];
    const freeze = state === 'paused' || state === 'hung' ? state : null;
    if (!this.#isolatedIds.includes(brokerId)) return { fault: freeze, actions };
    // A broker that is cut off can neither hand over nor join.
    const possible = actions.filter((action) => !['isolate', 'stop', 'restart'].includes(action));
    return { fault: freeze ?? 'isolated', actions: [...possible, 'reconnect'] };
  }

  async addBroker(): Promise<void> {
    await this.refresh();
    if (!this.canAddBroker) throw new UserError(`The dashboard adds no brokers beyond ${MAX_BROKERS}.`);
    const isolatedIds = this.#isolatedIds;
    const { id } = await this.#operate('addBroker', {});
    await Promise.all(isolatedIds.map((from) => this.#operate('cut', { from, to: id })));
  }

  async changeFaults({ operation, input }: FaultChange): Promise<void> {
    await this.#operate(operation, input as InputOf<typeof operation>);
  }

  async perform(action: BrokerAction, broker: number): Promise<void> {
    await this.refresh();
    const { fault, actions } = this.describe(broker);
    const state = this.#states.get(broker);
    if (!actions.includes(action))
      throw new UserError(`Cannot ${action} broker ${broker} now: it is ${fault ?? state ?? 'unknown'}.`);
    if (action === 'stop' || action === 'pause' || action === 'isolate')
      this.#observer.noteFault(broker, action);
    switch (action) {
      case 'isolate':
        await Promise.all(ISOLATED_FROM.map((to) => this.#operate('cut', { from: broker, to })));
        break;
      case 'reconnect':
        await this.#reconnect(broker);
        break;
      case 'restart':
        if (state === 'running') await this.perform('stop', broker);
        await this.#operate('start', { broker });
        break;
      default:
        await this.#operate(action, { broker });
    }
    if (action === 'pause' || action === 'isolate') this.#struckIds.add(broker);
  }

  get #isolatedIds(): number[] {
    return [...this.#states.keys()].filter((id) => isIsolated(this.#faults, id, this.#states.size));
  }

  /** Its links to the others that are cut off stay cut. */
  async #reconnect(from: number): Promise<void> {
    const isolatedIds = this.#isolatedIds;
    const peerIds = [...this.#states.keys()].filter((id) => !isolatedIds.includes(id));
    await Promise.all([...peerIds, 'zookeeper' as const].map((to) => this.#operate('heal', { from, to })));
  }
}
