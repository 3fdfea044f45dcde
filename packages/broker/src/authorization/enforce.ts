// Runs a handler inside the rules that it states.
import assert from 'node:assert/strict';
import { type Api, KafkaError, type RequestOf } from '@odradek/protocol';
import { CLOSE_CONNECTION, type Handler, type Reply, type RequestContext } from '../apis/handler.ts';
import { DENIAL_CODES } from './access.ts';
import { OPEN_TO_ALL, type Rule } from './rules.ts';

type Request = RequestOf<Api>;
/** A reply, or a promise of one. */
type Outcome = ReturnType<Handler['handle']>;

/** Throws a KafkaError to refuse the whole request. Synchronous up to the handler, which pipelining relies on. */
export function enforce(handler: Handler, request: Request, context: RequestContext): Outcome {
  const { broker, connection, access } = context;
  const rules = handler.authorization;
  if (rules === OPEN_TO_ALL) return handler.handle(request, context);
  // Clients give up after a denial, but try again after a closed connection.
  if (!broker.authorizer?.canJudge(connection)) return CLOSE_CONNECTION;

  const applyFrom = (index: number, asked: Request): Outcome => {
    const rule: Rule | undefined = rules[index];
    if (!rule) return handler.handle(asked, context);
    const proceed = (allowed = asked): Outcome => applyFrom(index + 1, allowed);
    if ('askedByHandler' in rule) return proceed();
    if (rule.orOnCluster && access.has(rule.orOnCluster, 'Cluster')) return proceed();
    const { needs, on } = rule;

    if ('listedIn' in rule) {
      const isVisible = (item: unknown): boolean => access.has(needs, on, nameOf(item, rule.namedBy));
      return amend(proceed(), rule.listedIn, (items) => items.filter(isVisible));
    }
    if ('each' in rule) {
      const allowed: unknown[] = [];
      const denied: unknown[] = [];
      for (const item of listOf(asked, rule.each)) {
        (access.check(needs, on, nameOf(item, rule.namedBy)) ? allowed : denied).push(item);
      }
      if (denied.length === 0) return proceed();
      const refusal = handler.errorResponse(withList(asked, rule.each, denied), DENIAL_CODES[on]);
      if (allowed.length === 0) return refusal;
      const outcome = proceed(withList(asked, rule.each, allowed));
      // With acks=0, what is allowed is appended, and the closing tells of the rest.
      if (refusal === CLOSE_CONNECTION) return whenReady(outcome, () => refusal);
      return amend(outcome, rule.answeredIn, (items) => [...items, ...listOf(refusal, rule.answeredIn)]);
    }
    if (!('namedBy' in rule)) access.require(needs, on);
    else if (fieldOf(asked, rule.namedBy) !== null) access.require(needs, on, nameOf(asked, rule.namedBy));
    return proceed();
  };
  const outcome = applyFrom(0, request);
  if (!(outcome instanceof Promise)) return outcome;
  return outcome.then(
    (reply: Reply<Api>) => (access.hasGuessed ? CLOSE_CONNECTION : reply),
    (error: unknown) => {
      if (access.hasGuessed && error instanceof KafkaError) return CLOSE_CONNECTION;
      throw error;
    },
  );
}

function whenReady(outcome: Outcome, change: (reply: Reply<Api>) => Reply<Api>): Outcome {
  return outcome instanceof Promise ? outcome.then(change) : change(outcome);
}

function amend(outcome: Outcome, list: string, change: (items: readonly unknown[]) => unknown[]): Outcome {
  return whenReady(outcome, (reply) =>
    typeof reply === 'symbol' ? reply : withList(reply, list, change(listOf(reply, list))),
  );
}

// `AuthorizationOf` has checked these fields against the API's schema.
function fieldOf(message: unknown, field: string): unknown {
  return (message as Readonly<Record<string, unknown>>)[field];
}

function listOf(message: unknown, field: string): readonly unknown[] {
  return (fieldOf(message, field) ?? []) as readonly unknown[];
}

function withList(message: unknown, field: string, items: readonly unknown[]): object {
  return { ...(message as object), [field]: items };
}

function nameOf(item: unknown, field: string | undefined): string {
  const name = field === undefined ? item : fieldOf(item, field);
  assert(typeof name === 'string', 'A rule names its resource by a string');
  return name;
}
