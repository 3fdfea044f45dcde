import type { InjectedError } from '../api.ts';
import { brokerIdOf, checkChoice, checkFields, checkInteger, refuse } from '../checks.ts';

const API_SUFFIX = 'Api';
const MAX_ERROR_CODE = 2 ** 15 - 1;

export interface ResolvedError {
  readonly api: string;
  readonly errorCode: number;
  readonly count: number;
  readonly brokerId?: number;
}

export async function resolveInjectedError(injection: InjectedError): Promise<ResolvedError> {
  const checkedBelow = (): void => undefined;
  checkFields('injection', injection, {
    api: checkedBelow,
    error: checkedBelow,
    broker: (name, value) => brokerIdOf(value) ?? refuse(name, 'a broker or its id', value),
    count: (name, value) => checkInteger(name, value, 1),
  });
  const { api, error, count = 1, broker } = injection;

  // Nothing else in the library needs the protocol.
  const protocol = await import('@odradek/protocol');
  const apiExports = Object.keys(protocol).filter((name) => name.endsWith(API_SUFFIX));
  checkChoice(
    'api',
    api,
    apiExports.map((name) => name.slice(0, -API_SUFFIX.length)),
  );

  const { ErrorCode } = protocol;
  const errorCode: unknown = typeof error === 'string' ? ErrorCode[error as keyof typeof ErrorCode] : error;
  if (typeof errorCode !== 'number' || errorCode === ErrorCode.NONE) {
    refuse('error', "the name or code of a Kafka error, such as 'NOT_LEADER_OR_FOLLOWER'", error);
  }
  checkInteger('error', errorCode, ErrorCode.UNKNOWN_SERVER_ERROR, MAX_ERROR_CODE);
  return { api, errorCode, count, brokerId: brokerIdOf(broker) };
}
