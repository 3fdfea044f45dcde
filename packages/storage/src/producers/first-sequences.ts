import { NONE } from './producer.ts';

const MAX_PRODUCERS = 1000;

/**
 * The lowest sequence that each unknown producer has offered for verification. An unknown producer may start
 * anywhere, so without this its second batch could overtake a first whose verification has to be tried again.
 */
export class FirstSequences {
  readonly #offers = new Map<number, { readonly epoch: number; readonly sequence: number }>();

  /** NONE if it has offered none in this epoch. */
  get(producerId: number, epoch: number): number {
    const offer = this.#offers.get(producerId);
    return offer?.epoch === epoch ? offer.sequence : NONE;
  }

  offer(producerId: number, epoch: number, sequence: number): void {
    const known = this.#offers.get(producerId);
    if (known && (known.epoch > epoch || (known.epoch === epoch && known.sequence <= sequence))) return;
    this.#offers.set(producerId, { epoch, sequence });
    for (const oldest of this.#offers.keys()) {
      if (this.#offers.size <= MAX_PRODUCERS) break;
      this.#offers.delete(oldest);
    }
  }

  forget(producerId: number): void {
    this.#offers.delete(producerId);
  }
}
