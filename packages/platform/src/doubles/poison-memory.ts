const POISON = 0xdd;

/** Stands in for `freeMemory`, so that a use of freed bytes shows as damage, however few they are. */
export function poisonMemory({ buffer }: Uint8Array): void {
  new Uint8Array(buffer).fill(POISON);
}
