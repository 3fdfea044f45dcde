import { type ClusterImage, NO_VERSION, type PartitionState, type TopicImage } from '@odradek/metadata';
import type { Clock } from '@odradek/platform';
import { allowsUncleanElection } from '../active/unclean-elections.ts';
import type { ControlSettings } from '../settings.ts';

export interface Leases {
  /** They hold only while this is the version of the holder's metadata. */
  readonly version: number;
  /** By the grantor's broker id. */
  readonly endsAtMs: Readonly<Record<number, number>>;
}

/**
 * When the session's lease ends, by the process's monotonic clock. The threads share the memory, so that a main
 * thread which wakes from a stall needs no message to know whether the session lived on.
 */
export type SessionEnd = Float64Array;

/**
 * A broker's right to serve clients from its metadata. Its ZooKeeper session gives it, and failing that, leases
 * from other brokers. The main thread asks at each request, since a process can be paused at any moment.
 */
export class ServingLease {
  readonly sessionEnd: SessionEnd = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  readonly #clock: Clock;
  readonly #settings: ControlSettings;
  readonly #listeners: (() => void)[] = [];
  #leases: Leases = { version: NO_VERSION, endsAtMs: {} };
  /** Most renewals change nothing, and a listener visits every partition. */
  #lastSummary = '';

  constructor(clock: Clock, settings: ControlSettings) {
    this.#clock = clock;
    this.#settings = settings;
  }

  get hasSession(): boolean {
    return this.#clock.monotonicMs() < (this.sessionEnd[0] ?? 0);
  }

  /** Whether the broker may answer by the image's topics and ACLs. Most brokers must know of none newer. */
  coversMetadata(image: ClusterImage): boolean {
    if (this.hasSession) return true;
    const grantors = image.brokers.filter(({ id }) => this.#hasLeaseFrom(id, image));
    return grantors.length > image.brokers.length / 2;
  }

  /** Whether the broker may act as the leader that the image says it is. */
  coversPartition(image: ClusterImage, topic: TopicImage, state: PartitionState): boolean {
    if (this.hasSession) return true;
    const isUnclean = allowsUncleanElection(image, topic, this.#settings);
    const successors = isUnclean ? state.replicas : possibleSuccessors(image, state);
    return this.coversMetadata(image) && successors.every((id) => this.#hasLeaseFrom(id, image));
  }

  /** Called soon after the session or a lease has been gained or lost. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  setLeases(leases: Leases): void {
    this.#leases = leases;
    const nowMs = this.#clock.monotonicMs();
    const held = Object.entries(leases.endsAtMs).filter(([, endsAtMs]) => nowMs < endsAtMs);
    const summary = this.hasSession ? '' : `${leases.version}: ${held.map(([id]) => id).join()}`;
    if (summary === this.#lastSummary) return;
    this.#lastSummary = summary;
    for (const listener of this.#listeners) listener();
  }

  #hasLeaseFrom(brokerId: number, image: ClusterImage): boolean {
    if (brokerId === this.#settings.brokerId) return true;
    const { version, endsAtMs } = this.#leases;
    return version === image.version && this.#clock.monotonicMs() < (endsAtMs[brokerId] ?? 0);
  }
}

/**
 * The next leader of a clean election is one of these. A live replica counts even if it is out of sync, since its
 * return to the ISR may have been stored without the leader's hearing of it.
 */
function possibleSuccessors(image: ClusterImage, state: PartitionState): number[] {
  const live = state.replicas.filter((id) => image.broker(id));
  return [...live, ...state.isr, ...state.eligibleLeaders, ...state.lastKnownMembers];
}
