export interface Random {
  /** Uniform in [0, 1). */
  fraction(): number;
  /** Fit for secrets. */
  bytes(length: number): Buffer;
}

/** Uniform among the integers in [0, bound). */
export function randomBelow(random: Random, bound: number): number {
  return Math.floor(random.fraction() * bound);
}

/** A UUID as Kafka prints it: 22 characters of base64url, never led by a dash, which would read as a flag. */
export function randomUuid(random: Random): string {
  for (;;) {
    const uuid = random.bytes(16).toString('base64url');
    if (!uuid.startsWith('-')) return uuid;
  }
}
