/** A promise of the product was broken. Checkers share no logic with the broker, so that they cannot share a bug. */
export class Violation extends Error {
  override readonly name = 'Violation';
}

export function demand(condition: unknown, describe: () => string): asserts condition {
  if (!condition) throw new Violation(describe());
}
