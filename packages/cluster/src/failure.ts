import { messageOf, UserError } from '@odradek/platform';

/** An option or an argument has the wrong shape. */
export class InvalidInputError extends UserError {}

/** The cluster has no such broker, topic or other thing. */
export class NotFoundError extends UserError {}

/** Something that the cluster waited for did not happen. It is no bug, so the CLI shows it as one line. */
export class ClusterTimeoutError extends UserError {
  override readonly name = 'ClusterTimeoutError';
}

/** With their HTTP statuses. An error is of the first kind that fits. */
export const FAILURE_KINDS = {
  invalid: { type: InvalidInputError, status: 400, meaning: 'The input is wrong.' },
  notFound: { type: NotFoundError, status: 404, meaning: 'What it names does not exist.' },
  timeout: { type: ClusterTimeoutError, status: 504, meaning: 'A wait ran out. It says what it saw.' },
  refused: { type: UserError, status: 409, meaning: 'The cluster cannot do that as it is now.' },
  internal: { type: Error, status: 500, meaning: 'A bug in Odradek, or a failure of the machine.' },
} as const;

/** An error on its way from one process to another. */
export interface Failure {
  readonly error: keyof typeof FAILURE_KINDS;
  readonly message: string;
}

export function toFailure(thrown: unknown): Failure {
  const kinds = Object.keys(FAILURE_KINDS) as Failure['error'][];
  const error = kinds.find((kind) => thrown instanceof FAILURE_KINDS[kind].type) ?? 'internal';
  return { error, message: messageOf(thrown) };
}

export function fromFailure({ error, message }: Failure): Error {
  return new FAILURE_KINDS[error].type(message);
}

export function noSuchBroker(id: unknown, brokerCount: number): UserError {
  return new NotFoundError(`There is no broker ${String(id)}: the ids are 1 to ${brokerCount}.`);
}
