import { hash } from 'node:crypto';

/** A slot is 128 bits of a key's SHA-256, and an offset. */
const HASH_WORDS = 4;
const SLOT_BYTES = HASH_WORDS * 4 + 8;
const MAX_LOAD = 0.75;
const MIN_SLOTS = 4;

/** A character for each byte. Making a Buffer for it would cost twice as much as the hashing. */
function digestOf(key: Buffer): string {
  return hash('sha256', key, 'binary');
}

function wordOf(digest: string, word: number): number {
  let value = 0;
  for (let byte = 0; byte < 4; byte++) value = (value << 8) | digest.charCodeAt(word * 4 + byte);
  return value;
}

/** The last offset of each key, in fixed memory however long the keys are. It probes linearly. */
export class OffsetMap {
  readonly #hashes: Int32Array;
  /** The offset plus one, so that 0 marks a free slot. */
  readonly #offsets: Float64Array;
  #size = 0;

  /** Takes no more memory than `expectedKeys` need. */
  constructor(maxBytes: number, expectedKeys: number) {
    const slots = Math.max(
      Math.min(Math.floor(maxBytes / SLOT_BYTES), Math.ceil(expectedKeys / MAX_LOAD) + 2),
      MIN_SLOTS,
    );
    this.#hashes = new Int32Array(slots * HASH_WORDS);
    this.#offsets = new Float64Array(slots);
  }

  /** False, with nothing changed, if the key is new and the map is full. */
  put(key: Buffer, offset: number): boolean {
    const digest = digestOf(key);
    const slot = this.#slotFor(digest);
    if (this.#offsets[slot] === 0) {
      if (this.#size + 1 > this.#offsets.length * MAX_LOAD) return false;
      this.#size++;
      for (let word = 0; word < HASH_WORDS; word++)
        this.#hashes[slot * HASH_WORDS + word] = wordOf(digest, word);
    }
    this.#offsets[slot] = offset + 1;
    return true;
  }

  /** -1 for an unknown key. */
  get(key: Buffer): number {
    return (this.#offsets[this.#slotFor(digestOf(key))] ?? 0) - 1;
  }

  #slotFor(digest: string): number {
    let slot = (wordOf(digest, 0) >>> 0) % this.#offsets.length;
    while (this.#offsets[slot] !== 0 && !this.#holds(slot, digest)) slot = (slot + 1) % this.#offsets.length;
    return slot;
  }

  #holds(slot: number, digest: string): boolean {
    for (let word = 0; word < HASH_WORDS; word++) {
      if (this.#hashes[slot * HASH_WORDS + word] !== wordOf(digest, word)) return false;
    }
    return true;
  }
}
