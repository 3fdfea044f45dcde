import type { Agent } from 'node:http';
import type { BrokerState, BrokerSummary } from '@odradek/broker';
import { partitionName } from '@odradek/client';
import { type ClientSecurity, nowMs, readState, readSummary } from '@odradek/observer';
import type { DamageDescription } from '@odradek/replication';
import type { RegisteredBroker } from '@odradek/zookeeper';
import type { BrokerView, FetcherManagerView } from '../messages.ts';
import { fetcherViews, linksFrom, type Replicas } from './partition-views.ts';

const MIN_DETAIL_INTERVAL_MS = 500;
const DETAIL_INTERVAL_MS_PER_REPLICA = 0.4;

/**
 * /state costs a broker in proportion to its replicas, so it is read less often as they grow: every 4 s at
 * 10,000. The times lie on one grid, so that the offsets of different brokers can be compared.
 */
function nextDetailAtMs(replicaCount: number): number {
  const doublings = Math.round(
    Math.log2((replicaCount * DETAIL_INTERVAL_MS_PER_REPLICA) / MIN_DETAIL_INTERVAL_MS),
  );
  const intervalMs = MIN_DETAIL_INTERVAL_MS * 2 ** Math.max(doublings, 0);
  return Math.ceil(nowMs() / intervalMs) * intervalMs;
}

export interface BrokerDetail {
  /** When it was asked for. */
  readonly atMs: number;
  readonly replicas: Replicas;
  readonly fetchers: readonly FetcherManagerView[];
  readonly damage: DamageDescription & { readonly brokerId: number };
  readonly links: ReturnType<typeof linksFrom>;
  readonly groups: BrokerState['coordinator'];
  readonly transactions: BrokerState['transactionCoordinator'];
}

/** The latest answers of one broker. It has at most one request of each kind in flight. */
export class BrokerPoller {
  registration: RegisteredBroker;
  /** Undefined until the first attempt ends. */
  status: BrokerView['status'] | undefined;
  cache: BrokerSummary['metadataCache'] | undefined;
  detail: BrokerDetail | undefined;
  /** Whether it refuses to give its detail. */
  isLocked = false;
  readonly #agent: Agent;
  readonly #security: ClientSecurity;
  #summaryRead: Promise<void> | undefined;
  #detailRead: Promise<void> | undefined;
  #nextDetailAtMs = 0;

  constructor(registration: RegisteredBroker, agent: Agent, security: ClientSecurity) {
    this.registration = registration;
    this.#agent = agent;
    this.#security = security;
  }

  get isAnswering(): boolean {
    return this.status !== undefined && this.status !== 'silent' && this.status !== 'down';
  }

  async poll(): Promise<void> {
    const startMs = nowMs();
    await (this.#summaryRead ??= this.#readSummary().finally(() => (this.#summaryRead = undefined)));
    if (!this.isAnswering) this.detail = undefined;
    else if (startMs >= this.#nextDetailAtMs)
      await (this.#detailRead ??= this.#readDetail().finally(() => (this.#detailRead = undefined)));
  }

  async #readSummary(): Promise<void> {
    const answer = await readSummary(this.registration, this.#agent);
    this.status = typeof answer === 'string' ? answer : answer.state;
    if (typeof answer !== 'string') this.cache = answer.metadataCache;
  }

  async #readDetail(): Promise<void> {
    const atMs = nowMs();
    const state = await readState(this.registration, this.#agent, this.#security);
    this.isLocked = state === 'locked';
    if (this.isLocked) this.detail = undefined;
    if (typeof state === 'string') return;
    this.#nextDetailAtMs = nextDetailAtMs(state.replicas.length);
    this.detail = {
      atMs,
      replicas: new Map(state.replicas.map((replica) => [partitionName(replica), replica])),
      fetchers: fetcherViews(state),
      damage: {
        brokerId: state.brokerId,
        damagedReplicas: state.damagedReplicas,
        recentRepairs: state.recentRepairs,
      },
      links: linksFrom(state.brokerId, state),
      groups: state.coordinator,
      transactions: state.transactionCoordinator,
    };
  }
}
