import type { InjectedError } from '../api.ts';
import { checkInput, choice, integer, refuse } from '../schema.ts';

const API_SUFFIX = 'Api';
const MAX_ERROR_CODE = 2 ** 15 - 1;

export interface ResolvedError {
  readonly api: string;
  readonly errorCode: number;
  readonly count: number;
}

export async function resolveInjectedError(injection: InjectedError): Promise<ResolvedError> {
  const { api, error, count = 1 } = injection;

  // Nothing else in the library needs the protocol.
  const protocol = await import('@odradek/protocol');
  const apiExports = Object.keys(protocol).filter((name) => name.endsWith(API_SUFFIX));
  checkInput(choice(apiExports.map((name) => name.slice(0, -API_SUFFIX.length))), api, 'api');

  const { ErrorCode } = protocol;
  const errorCode: unknown = typeof error === 'string' ? ErrorCode[error as keyof typeof ErrorCode] : error;
  if (typeof errorCode !== 'number' || errorCode === ErrorCode.NONE) {
    refuse('error', "the name or code of a Kafka error, such as 'NOT_LEADER_OR_FOLLOWER'", error);
  }
  checkInput(integer(ErrorCode.UNKNOWN_SERVER_ERROR, MAX_ERROR_CODE), errorCode, 'error');
  return { api, errorCode, count };
}
