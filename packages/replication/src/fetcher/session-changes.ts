import type { FetchChanges, SlotAssignment } from '../peer-messages.ts';
import type { PartitionFetchState } from './abstract-fetcher-thread.ts';

export interface Slot {
  readonly id: number;
  readonly state: PartitionFetchState;
  /** The log start that would survive a crash, which is the one that the leader is told. */
  storedLogStartOffset: number;
}

/** The follower's side of a fetch session: its slots, and what the leader has not yet been told of them. */
export class SessionChanges {
  /** Slots whose position is to be sent. */
  readonly moved = new Set<Slot>();
  readonly #nextSlotId: () => number;
  readonly #slotsById = new Map<number, Slot>();
  readonly #slotsByState = new Map<PartitionFetchState, Slot>();
  readonly #added = new Set<Slot>();
  #removed: number[] = [];

  constructor(nextSlotId: () => number) {
    this.#nextSlotId = nextSlotId;
  }

  /** Undefined once it has been removed, so that a late answer for it is dropped. */
  slot(id: number): Slot | undefined {
    return this.#slotsById.get(id);
  }

  add(state: PartitionFetchState): void {
    const slot = { id: this.#nextSlotId(), state, storedLogStartOffset: state.partition.log.logStartOffset };
    this.#slotsById.set(slot.id, slot);
    this.#slotsByState.set(state, slot);
    this.#added.add(slot);
    this.moved.add(slot);
  }

  remove(state: PartitionFetchState): void {
    const slot = this.#slotsByState.get(state);
    if (!slot) return;
    this.#slotsById.delete(slot.id);
    this.#slotsByState.delete(state);
    this.moved.delete(slot);
    if (!this.#added.delete(slot)) this.#removed.push(slot.id);
  }

  /** Undefined in the usual round, when the same partitions are fetched as before. */
  takeMembership(): FetchChanges | undefined {
    if (this.#added.size === 0 && this.#removed.length === 0) return undefined;
    const removed = this.#removed;
    const added = Array.from(this.#added, ({ id, state }): SlotAssignment => {
      const { topicId, partition } = state.partition;
      return { slot: id, topicId, partition, leaderEpoch: state.leaderEpoch };
    });
    this.#added.clear();
    this.#removed = [];
    return { added, removed };
  }
}
