import type { InputOfShape, Shape, ValueOfShape } from './fields.ts';
import { type InputOf, Message, type MessageVersions, type ValueOf } from './message.ts';

export interface Api<Request extends Message = Message, Response extends Message = Message> {
  readonly key: number;
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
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
    request: new Message({ ...definition, name: `${name}Request` }, definition.request),
    response: new Message({ ...definition, name: `${name}Response` }, definition.response),
  };
}
