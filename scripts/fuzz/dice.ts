import assert from 'node:assert/strict';
import { type Random, randomBelow, seededRandom } from '@odradek/platform';

/** Every choice of one run, from its seed. */
export class Dice {
  readonly seed: number;
  readonly #random: Random;

  constructor(seed: number) {
    this.seed = seed;
    this.#random = seededRandom(Math.imul(seed, 0x2c1b3c6d));
  }

  below(bound: number): number {
    return randomBelow(this.#random, bound);
  }

  chance(probability: number): boolean {
    return this.#random.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    assert(choices.length > 0, 'There is nothing to pick from');
    return choices[this.below(choices.length)] as T;
  }

  bytes(length: number): Buffer {
    return this.#random.bytes(length);
  }

  /** From one to `maxCount` values. */
  some<T>(maxCount: number, make: (index: number) => T): T[] {
    return Array.from({ length: 1 + this.below(maxCount) }, (_, index) => make(index));
  }
}
