import type { InputOfShape, Shape, ValueOfShape } from './fields.ts';
import { type InputOf, Message, type MessageVersions, type ValueOf } from './message.ts';

export interface Api<Request extends Message = Message, Response extends Message = Message> {
  readonly key: number;
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** What our own clients send unless told otherwise: the last version that takes topics by name. */
  readonly defaultVersion: number;
  readonly request: Request;
  readonly response: Response;
}

export type RequestOf<A extends Api> = ValueOf<A['request']>;
export type ResponseOf<A extends Api> = ValueOf<A['response']>;
export type RequestInput<A extends Api> = InputOf<A['request']>;
export type ResponseInput<A extends Api> = InputOf<A['response']>;

type MessageOfShape<S extends Shape> = Message<ValueOfShape<S>, InputOfShape<S>>;

export function defineApi<Request extends Shape, Response extends Shape>(
  definition: MessageVersions & {
    readonly key: number;
    /** For an API whose later versions are not for clients. */
    readonly defaultVersion?: number;
    readonly request: Request;
    readonly response: Response;
  },
): Api<MessageOfShape<Request>, MessageOfShape<Response>> {
  const { key, name, versions } = definition;
  return {
    key,
    name,
    minVersion: versions[0],
    maxVersion: versions[1],
    defaultVersion: definition.defaultVersion ?? Math.min(versions[1], lastVersionByName(definition.request)),
    request: new Message({ ...definition, name: `${name}Request` }, definition.request),
    response: new Message({ ...definition, name: `${name}Response` }, definition.response),
  };
}

/** Finds where a topic's name gives way to its id. */
function lastVersionByName(shape: Shape): number {
  const lastVersions = Object.values(shape).map(({ spec: { type, untilVersion } }) => {
    if (type.kind === 'string' && 'topicId' in shape) return untilVersion;
    const inner = type.kind === 'array' ? type.element.type : type;
    return inner.kind === 'struct' ? lastVersionByName(inner.shape) : Infinity;
  });
  return Math.min(...lastVersions);
}
