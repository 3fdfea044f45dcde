import { messageOf, UserError } from '@odradek/platform';

/** An error on its way from one process to another. */
export interface Failure {
  readonly message: string;
  readonly isUserError: boolean;
}

export function toFailure(thrown: unknown): Failure {
  return { message: messageOf(thrown), isUserError: thrown instanceof UserError };
}

export function fromFailure({ message, isUserError }: Failure): Error {
  return isUserError ? new UserError(message) : new Error(message);
}

/** Something that the cluster waited for did not happen. It is no bug, so the CLI shows it as one line. */
export class ClusterTimeoutError extends UserError {
  override readonly name = 'ClusterTimeoutError';
}

export function noSuchBroker(id: unknown, brokerCount: number): UserError {
  return new UserError(`There is no broker ${String(id)}: the ids are 1 to ${brokerCount}.`);
}
