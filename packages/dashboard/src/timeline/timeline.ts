import type { ControllerClaim, RegisteredBroker } from '@odradek/zookeeper';
import type { Failover, StepName } from '../messages.ts';
import type { Membership } from '../observe/zookeeper-watcher.ts';
import {
  describeFailover,
  type FailoverFacts,
  FAULT_ORIGINS,
  type FaultKind,
  isComplete,
  type Outcome,
  pendingDetail,
  STEP_NAMES,
} from './steps.ts';

const MAX_FAILOVERS = 20;
const MAX_RECENT_WRITES = 1000;
/** A broker that stops in order leaves ZooKeeper a moment before it closes its sockets. */
export const EXIT_PATIENCE_MS = 2000;
export const STEP_PATIENCE_MS = 30_000;

interface Registration {
  readonly id: number;
  readonly epoch: number;
}

export interface AcknowledgedWrite {
  /** When the attempt that succeeded was sent. */
  readonly attemptAtMs: number;
  readonly atMs: number;
  readonly partition: string;
  /** Who acknowledged the partition's write before this one. */
  readonly formerLeaderId: number;
  readonly leaderId: number;
}

const includes = (brokers: readonly Registration[], id: number, epoch: number): boolean =>
  brokers.some((broker) => broker.id === id && broker.epoch === epoch);

/** Sorts observations into failovers. It has no clock and does no I/O: each observation brings its time. */
export class Timeline {
  /** Newest first. */
  readonly #failovers: FailoverFacts[] = [];
  /** The first writes under new leaders, which may come before any sign of the failover. */
  readonly #recentWrites: AcknowledgedWrite[] = [];
  readonly #loadLeaderIds: () => readonly number[] | undefined;
  #registrations: readonly RegisteredBroker[] = [];
  #lastClaim: ControllerClaim | undefined;
  #lastOutageAtMs = -Infinity;
  #nextId = 1;

  /** `loadLeaderIds` gives the brokers that took the load's last writes, or undefined if no load runs. */
  constructor(loadLeaderIds: () => readonly number[] | undefined) {
    this.#loadLeaderIds = loadLeaderIds;
  }

  get failovers(): Failover[] {
    return this.#failovers.map(describeFailover);
  }

  /** Those whose caches should be looked at now. */
  get staleCacheIds(): number[] {
    const waiting = this.#open().filter(({ outcomes }) => !outcomes.has('cached'));
    return [...new Set(waiting.flatMap(({ staleCacheIds = [] }) => [...staleCacheIds]))];
  }

  onFault(brokerId: number, kind: FaultKind, atMs: number): void {
    const broker = this.#registrations.find(({ id }) => id === brokerId);
    if (broker) this.#failoverOf(broker, atMs, FAULT_ORIGINS[kind]);
  }

  /** A pause or a cut has ended. If nobody had noticed, nothing else will happen. */
  onFaultEnded(brokerId: number): void {
    for (const facts of this.#open()) {
      const { outcomes } = facts;
      if (facts.brokerId !== brokerId || outcomes.has('noticed') || outcomes.has('gone')) continue;
      for (const step of STEP_NAMES)
        settle(facts, step, { status: 'not-needed', detail: 'It came back before anybody noticed' });
    }
  }

  onGone({ id, epoch }: Registration, atMs: number): void {
    const origin = 'its connection closed';
    const broker = this.#registrations.find((each) => each.id === id && each.epoch === epoch);
    const facts = broker ? this.#failoverOf(broker, atMs, origin) : this.#openFor({ id, epoch });
    if (!facts || facts.outcomes.has('gone')) return;
    if (atMs < facts.start.atMs) facts.start = { atMs, origin };
    observe(facts, 'gone', atMs, "The dashboard's connection to it closed");
  }

  onMembership(membership: Membership): void {
    const { atMs, registrations, liveBrokers, claim } = membership;
    for (const broker of this.#registrations) {
      const { id, epoch } = broker;
      if (!includes(registrations, id, epoch)) {
        const facts = this.#failoverOf(broker, atMs, 'it left /brokers/ids');
        observe(facts, 'noticed', atMs, `/brokers/ids/${id} was removed`);
      } else if (
        includes(
          liveBrokers.filter((each) => each.isShuttingDown),
          id,
          epoch,
        )
      ) {
        this.#failoverOf(broker, atMs, 'its controlled shutdown was stored');
      }
    }
    this.#registrations = registrations;
    this.#lastClaim = claim ?? this.#lastClaim;
    for (const facts of this.#open()) followController(facts, membership);
  }

  /** `brokers` are those in the cache of broker `cacheId`. */
  onCache(cacheId: number, brokers: readonly Registration[], atMs: number): void {
    for (const facts of this.#open()) {
      if (includes(brokers, facts.brokerId, facts.brokerEpoch)) continue;
      if (facts.staleCacheIds?.delete(cacheId) && facts.staleCacheIds.size === 0)
        observe(facts, 'cached', atMs, `Broker ${cacheId} was the last to show the new metadata`);
    }
  }

  /** Returns whether it was the first write of a failover. */
  onWrite(write: AcknowledgedWrite): boolean {
    const hasMoved = write.leaderId !== write.formerLeaderId;
    if (hasMoved && this.#recentWrites.push(write) > MAX_RECENT_WRITES) this.#recentWrites.shift();
    const waiting = this.#failovers.filter(({ outcomes }) => !outcomes.has('written'));
    for (const facts of waiting) noteWrite(facts, write);
    return waiting.some(({ outcomes }) => outcomes.has('written'));
  }

  /** Gives up on the steps that are overdue. None is while no broker is left to take it. */
  onTime(atMs: number): void {
    if (this.#registrations.length === 0) this.#lastOutageAtMs = atMs;
    for (const facts of this.#open()) {
      const noticed = facts.outcomes.get('noticed');
      const isNoticed = noticed?.status === 'observed';
      if (isNoticed && atMs >= noticed.atMs + EXIT_PATIENCE_MS) {
        const detail = 'No connection to it was seen to close: it may be paused or cut off';
        settle(facts, 'gone', { status: 'not-observed', detail });
      }
      const dueAtMs = isNoticed ? noticed.atMs : facts.start.atMs + facts.sessionTimeoutMs;
      if (atMs < Math.max(dueAtMs, this.#lastOutageAtMs) + STEP_PATIENCE_MS) continue;
      for (const step of STEP_NAMES)
        settle(facts, step, { status: 'not-observed', detail: pendingDetail(facts, step) });
    }
  }

  #open(): FailoverFacts[] {
    return this.#failovers.filter((facts) => !isComplete(facts));
  }

  #openFor({ id, epoch }: Registration): FailoverFacts | undefined {
    return this.#open().find((facts) => facts.brokerId === id && facts.brokerEpoch === epoch);
  }

  #failoverOf(broker: RegisteredBroker, atMs: number, origin: string): FailoverFacts {
    const existing = this.#openFor(broker);
    if (existing) return existing;
    const facts: FailoverFacts = {
      id: this.#nextId++,
      brokerId: broker.id,
      brokerEpoch: broker.epoch,
      wasController: this.#lastClaim?.brokerId === broker.id && this.#lastClaim.brokerEpoch === broker.epoch,
      sessionTimeoutMs: broker.sessionTimeoutMs,
      start: { atMs, origin },
      outcomes: new Map(),
    };
    if (this.#failovers.unshift(facts) > MAX_FAILOVERS) this.#failovers.pop();
    if (!facts.wasController)
      settle(facts, 'elected', { status: 'not-needed', detail: 'It was not the controller' });
    for (const write of this.#recentWrites) noteWrite(facts, write);
    const leaderIds = this.#loadLeaderIds();
    if (!leaderIds?.includes(broker.id)) {
      const detail = leaderIds ? "It led none of the load's partitions" : 'The built-in load was not running';
      settle(facts, 'written', { status: 'not-observed', detail });
    }
    return facts;
  }
}

/** The first word on a step stands. */
function settle(facts: FailoverFacts, step: StepName, outcome: Outcome): void {
  if (!facts.outcomes.has(step)) facts.outcomes.set(step, outcome);
}

function observe(facts: FailoverFacts, step: StepName, atMs: number, detail: string): void {
  settle(facts, step, { status: 'observed', atMs, detail });
}

function noteWrite(facts: FailoverFacts, write: AcknowledgedWrite): void {
  const { attemptAtMs, atMs, partition, formerLeaderId, leaderId } = write;
  if (formerLeaderId !== facts.brokerId || atMs < facts.start.atMs) return;
  if (leaderId !== formerLeaderId) {
    observe(facts, 'written', atMs, `By broker ${leaderId}, the new leader of ${partition}`);
    return;
  }
  // What was sent before the broker's end was answered by the run that has ended.
  const ends = [facts.outcomes.get('gone'), facts.outcomes.get('noticed')];
  if (ends.some((end) => end?.status === 'observed' && end.atMs < attemptAtMs))
    observe(facts, 'written', atMs, `By broker ${leaderId}, which leads ${partition} again`);
}

function followController(facts: FailoverFacts, membership: Membership): void {
  const { atMs, claim, liveBrokers, registrations, metadataVersion } = membership;
  const { brokerId, brokerEpoch, outcomes } = facts;
  if (claim && (claim.brokerId !== brokerId || claim.brokerEpoch !== brokerEpoch))
    observe(facts, 'elected', atMs, `Broker ${claim.brokerId}, at epoch ${claim.controllerEpoch}`);

  if (outcomes.has('noticed') && !outcomes.has('stored') && !includes(liveBrokers, brokerId, brokerEpoch)) {
    observe(facts, 'stored', atMs, `ZooKeeper holds metadata version ${String(metadataVersion)}`);
    facts.staleCacheIds = new Set(liveBrokers.map(({ id }) => id));
  }
  // A broker that has gone too is not waited for.
  for (const id of facts.staleCacheIds ?? []) {
    if (!registrations.some((broker) => broker.id === id)) facts.staleCacheIds?.delete(id);
  }
  if (facts.staleCacheIds?.size === 0)
    settle(facts, 'cached', { status: 'not-observed', detail: 'A broker left before its cache was seen' });
}
