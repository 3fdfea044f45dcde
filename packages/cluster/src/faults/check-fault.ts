// A fault that could never strike would let a test pass without testing anything.
import type { Api } from '@odradek/protocol';
import type { FaultAction, FaultOptions } from '../api.ts';
import { InvalidInputError } from '../failure.ts';
import { checkInput, choice, integer, refuse } from '../schema.ts';
import { type Aim, AIMED_KINDS } from './aim.ts';

const MAX_ERROR_CODE = 2 ** 15 - 1;

const ACTIONS_BY_SETTING: readonly (readonly [keyof FaultOptions, readonly FaultAction[]])[] = [
  ['error', ['error', 'errorAfter']],
  ['delayMs', ['delay']],
  ['throttleMs', ['throttle']],
  ['when', ['delay', 'hold', 'kill']],
];

/** Nothing else in the library needs the protocol. */
const loadProtocol = () => import('@odradek/protocol');

async function listApis(): Promise<Api[]> {
  const entries = Object.entries(await loadProtocol());
  return entries.filter(([name]) => /^[A-Z]\w+Api$/.test(name)).map(([, api]) => api as Api);
}

/** For a filter on the trace, which also holds the APIs that are refused. */
export async function checkApiName(name: string): Promise<void> {
  const { UNSERVED_API_NAMES } = await loadProtocol();
  const names = [...(await listApis()).map((api) => api.name), ...Object.values(UNSERVED_API_NAMES)];
  if (!/^API -?\d+$/.test(name)) checkInput(choice([...new Set(names)]), name, 'api');
}

export async function errorCodeOf(error: string | number): Promise<number> {
  const { ErrorCode } = await loadProtocol();
  const code: unknown = typeof error === 'string' ? ErrorCode[error as keyof typeof ErrorCode] : error;
  if (typeof code !== 'number' || code === ErrorCode.NONE) {
    refuse('error', "the name or code of a Kafka error, such as 'NOT_LEADER_OR_FOLLOWER'", error);
  }
  checkInput(integer(ErrorCode.UNKNOWN_SERVER_ERROR, MAX_ERROR_CODE), code, 'error');
  return code;
}

export async function checkFault(options: FaultOptions & Aim): Promise<void> {
  const { action } = options;
  for (const [setting, actions] of ACTIONS_BY_SETTING) {
    const isGiven = options[setting] !== undefined;
    if (isGiven && !actions.includes(action))
      throw new InvalidInputError(`${setting} goes with ${actions.join(' or ')}, not with ${action}.`);
    if (!isGiven && actions.includes(action) && setting !== 'when')
      throw new InvalidInputError(`The action ${action} needs ${setting}.`);
  }
  if (options.seed !== undefined && options.probability === undefined)
    throw new InvalidInputError('seed goes with probability.');
  if (options.api === undefined) return;

  const apis = await listApis();
  const api = apis.find(({ name }) => name === options.api);
  if (!api) refuse('api', `one of ${apis.map(({ name }) => name).join(', ')}`, options.api);
  const { canName } = await loadProtocol();
  const unnamed = AIMED_KINDS.find((kind) => options[kind] !== undefined && !canName(api, kind));
  if (unnamed)
    throw new InvalidInputError(`${api.name} names no ${unnamed}, so the fault would never strike.`);
}
