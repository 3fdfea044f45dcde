/** A mistake or a condition that the user can mend. It is shown as one line, with no stack trace. */
export class UserError extends Error {
  override readonly name: string = 'UserError';
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function messageOf(thrown: unknown): string {
  return toError(thrown).message;
}
