import { NONE } from './producer.ts';

const MAX_PRODUCERS = 1000;

export interface Offer {
  readonly epoch: number;
  readonly sequence: number;
  readonly seenMs: number;
}

/**
 * The lowest sequence that each unknown producer has offered for verification. An unknown producer may start
 * anywhere, so without this its second batch could overtake a first whose verification has to be tried again.
 */
export class FirstSequences {
  readonly #offers = new Map<number, Offer>();

  /** NONE if it has offered none in this epoch. */
  get(producerId: number, epoch: number): number {
    const offer = this.#offers.get(producerId);
    return offer?.epoch === epoch ? offer.sequence : NONE;
  }

  add(producerId: number, offer: Offer): void {
    const { epoch, sequence } = offer;
    const known = this.#offers.get(producerId);
    if (known && (known.epoch > epoch || (known.epoch === epoch && known.sequence <= sequence))) return;
    this.#offers.set(producerId, offer);
    for (const oldest of this.#offers.keys()) {
      if (this.#offers.size <= MAX_PRODUCERS) break;
      this.#offers.delete(oldest);
    }
  }

  expire(cutoffMs: number): void {
    for (const [producerId, { seenMs }] of this.#offers) if (seenMs <= cutoffMs) this.forget(producerId);
  }

  forget(producerId: number): void {
    this.#offers.delete(producerId);
  }
}
