import { isDeepStrictEqual } from 'node:util';
import { UserError } from '@odradek/platform';
import type { BrokerPlan } from '../brokers/broker-plan.ts';
import { CLEAR_FLOW, type BrokerFaults, type Flow, type Link } from './broker-faults.ts';

export type End = number | 'brokers' | 'zookeeper' | 'clients';

export interface LinkSelection {
  readonly from: End;
  readonly to: End;
  readonly oneWay?: boolean;
}

export type FaultyLink = LinkSelection & Flow;

type PlannedBroker = Pick<BrokerPlan, 'id' | 'peerPorts' | 'logDirectories'>;

const isOutside = (end: End): boolean => end === 'zookeeper' || end === 'clients';

const toEnd = (text = ''): End => (/^\d+$/.test(text) ? Number(text) : (text as End));

/** The faults of the whole cluster, from which each broker's share is worked out. */
export class FaultPlan {
  /** By `from>to`. */
  readonly #flows = new Map<string, Flow>();
  /** By `from>to` too: when the sender last died behind a cut. Healing does not undo that. */
  readonly #deathsMs = new Map<string, number>();
  readonly #directories = new Map<string, 'broken' | 'full'>();

  /** Both directions are one entry where they are alike. */
  get faultyLinks(): FaultyLink[] {
    return [...this.#flows].flatMap(([key, flow]) => {
      const [from, to] = [toEnd(key.split('>')[0]), toEnd(key.split('>')[1])];
      if (from === to || isDeepStrictEqual(flow, CLEAR_FLOW)) return [];
      const reverseKey = `${to}>${from}`;
      const oneWay = !isDeepStrictEqual(flow, this.#flows.get(reverseKey));
      return oneWay || key < reverseKey ? { from, to, oneWay, ...flow } : [];
    });
  }

  modeOf(directory: string): 'broken' | 'full' | undefined {
    return this.#directories.get(directory);
  }

  changeLink({ from, to, oneWay }: LinkSelection, change: Partial<Flow>, brokerIds: readonly number[]): void {
    if ((isOutside(from) && isOutside(to)) || (from === to && from !== 'brokers')) {
      throw new UserError(`There is no link from ${from} to ${to}: a link joins a broker to something else.`);
    }
    const expand = (end: End): readonly End[] => (end === 'brokers' ? brokerIds : [end]);
    for (const source of expand(from)) {
      for (const target of expand(to)) {
        this.#changeFlow(`${source}>${target}`, change);
        if (!oneWay) this.#changeFlow(`${target}>${source}`, change);
      }
    }
  }

  healLinks(): void {
    this.#flows.clear();
  }

  /** What a cut holds is held by the receiver, but stands for what the sender has yet to send again. */
  noteDeath(sender: number | 'zookeeper', nowMs: number): void {
    for (const [key, { isCut }] of this.#flows) {
      if (isCut && key.startsWith(`${sender}>`)) this.#deathsMs.set(key, nowMs);
    }
  }

  failDirectory(path: string, mode: 'broken' | 'full'): void {
    this.#directories.set(path, mode);
  }

  repairDirectories(paths: readonly string[]): void {
    for (const path of paths) this.#directories.delete(path);
  }

  clear(): void {
    this.#flows.clear();
    this.#directories.clear();
  }

  shareOf(broker: PlannedBroker, allBrokers: readonly PlannedBroker[]): BrokerFaults {
    const linkTo = (end: End): Link => ({
      outgoing: this.#flows.get(`${broker.id}>${end}`) ?? CLEAR_FLOW,
      incoming: this.#flows.get(`${end}>${broker.id}`) ?? CLEAR_FLOW,
      peerDiedAtMs: this.#deathsMs.get(`${end}>${broker.id}`),
    });
    const peerLinks = allBrokers
      .filter(({ id }) => id !== broker.id)
      .flatMap(({ id, peerPorts }) => peerPorts.map((port) => [port, linkTo(id)] as const));
    return {
      links: { ...Object.fromEntries(peerLinks), zookeeper: linkTo('zookeeper'), clients: linkTo('clients') },
      directories: [...this.#directories]
        .filter(([path]) => broker.logDirectories.includes(path))
        .map(([path, mode]) => ({ path, mode })),
    };
  }

  #changeFlow(key: string, change: Partial<Flow>): void {
    this.#flows.set(key, { ...(this.#flows.get(key) ?? CLEAR_FLOW), ...change });
  }
}
