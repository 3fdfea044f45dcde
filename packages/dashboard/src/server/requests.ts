import { UserError } from '@odradek/platform';
import * as v from 'valibot';
import type { Calls, Request } from '../messages.ts';
import { FAULT_OPERATIONS } from '../trace-messages.ts';
import { QUERY_SCHEMAS, wholeNumber } from './query-requests.ts';

/** For the refusal of a message that has no id. No call has it. */
const NO_ID = -1;

const name = v.optional(v.string());

const SCHEMAS: { [Type in keyof Calls]: v.GenericSchema<unknown, Calls[Type]['request']> } = {
  ...QUERY_SCHEMAS,
  act: v.object({
    action: v.picklist(['kill', 'stop', 'pause', 'resume', 'isolate', 'reconnect', 'restart']),
    brokerId: wholeNumber,
  }),
  addBroker: v.object({}),
  load: v.object({ isRunning: v.boolean() }),
  changeFaults: v.object({ operation: v.picklist(FAULT_OPERATIONS), input: v.looseObject({}) }),
  requests: v.object({
    clientId: name,
    api: name,
    topic: name,
    group: name,
    broker: v.optional(wholeNumber),
    fault: v.optional(wholeNumber),
    show: v.picklist(['work', 'all', 'failed', 'struck']),
    ownClients: v.boolean(),
  }),
  traffic: v.object({ clientId: name }),
};

const Envelope = v.pipe(v.string(), v.parseJson(), v.looseObject({ id: wholeNumber }));
const Typed = v.object({ type: v.picklist(Object.keys(SCHEMAS) as (keyof Calls)[]) });

/** Never fails, so that any message can be refused in words, and the page stays connected. */
export function openEnvelope(text: string): { id: number; fields: unknown } {
  const { success, output } = v.safeParse(Envelope, text);
  return success ? { id: output.id, fields: output } : { id: NO_ID, fields: undefined };
}

export function parseRequest(fields: unknown): Request {
  if (!v.is(Typed, fields)) throw new UserError('That is no request of the dashboard.');
  const result = v.safeParse(SCHEMAS[fields.type], fields);
  if (result.success) return { ...result.output, type: fields.type } as Request;
  const [issue] = result.issues;
  const reason = issue.message.startsWith('must') ? issue.message : `is not valid (${issue.message})`;
  throw new UserError(`The ${v.getDotPath(issue) ?? 'request'} ${reason}.`);
}
