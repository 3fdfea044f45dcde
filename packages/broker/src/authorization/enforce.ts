// The pipeline's stage that runs a handler inside the rules that it states.
import { emptied, ErrorCode, type Names, splitMessage } from '@odradek/protocol';
import { CLOSE_CONNECTION } from '../apis/handler.ts';
import { type Exchange, type Outcome, type Step, whenReady, withRefusal } from '../server/pipeline.ts';
import { Access, DENIAL_CODES } from './access.ts';
import { NAME_KINDS, OPEN_TO_ALL } from './rules.ts';

/** Synchronous up to the handler, which pipelining relies on. */
export function enforce(exchange: Exchange, next: Step): Outcome {
  const { broker, connection, handler, apiVersion } = exchange;
  const { api, authorization } = handler;
  const { authorizer } = broker;
  if (authorization === OPEN_TO_ALL) return next(exchange);
  // Clients give up after a denial, but try again after a closed connection.
  if (!authorizer?.canJudge(connection)) return CLOSE_CONNECTION;
  const access = new Access({ authorizer, client: connection, apiName: api.name, authorization });
  const [asked, answered] = [api.request.layout(apiVersion), api.response.layout(apiVersion)];

  const applyFrom = (index: number, request: unknown): Outcome => {
    const rule = authorization[index];
    if (!rule) return next({ ...exchange, request, access });
    const proceed = (allowed: unknown): Outcome => applyFrom(index + 1, allowed);
    const { needs, on, orOnCluster } = rule;
    if (rule.askedByHandler || (orOnCluster && access.has(orOnCluster, 'Cluster'))) return proceed(request);
    if (on === 'Cluster')
      return access.check(needs, on) ? proceed(request) : handler.errorResponse(request, DENIAL_CODES[on]);

    const kind = NAME_KINDS[on];
    const nameOf = (names: Names): string | undefined =>
      names[kind] ??
      (kind === 'topic' ? broker.metadataCache.topicById(names.topicId ?? '')?.name : undefined);
    if (rule.isListing) {
      const isHidden = (names: Names): boolean => !access.has(needs, on, nameOf(names) ?? '');
      return whenReady(proceed(request), (reply) => {
        if (typeof reply === 'symbol') return reply;
        return splitMessage(answered, reply, kind, isHidden).rest ?? emptied(answered, reply);
      });
    }

    const refusing = (whole: unknown, code: number, isRefused: (names: Names) => boolean, go = proceed) => {
      const { picked, rest } = splitMessage(asked, whole, kind, isRefused);
      if (picked === undefined) return go(whole);
      const refusal = handler.errorResponse(picked, code);
      if (rest === undefined) return refusal;
      return whenReady(go(rest), (reply) => withRefusal(exchange, reply, refusal));
    };
    const isDenied = (names: Names): boolean => {
      const name = nameOf(names);
      return name !== undefined && !access.check(needs, on, name);
    };
    const refuseDenied = (known: unknown): Outcome => refusing(known, DENIAL_CODES[on], isDenied);
    if (kind !== 'topic' || !asked.kinds.has('topicId')) return refuseDenied(request);
    // An id cannot be judged without its name, and may have one by the time that the handler looks.
    return refusing(
      request,
      ErrorCode.UNKNOWN_TOPIC_ID,
      (names) => nameOf(names) === undefined,
      refuseDenied,
    );
  };
  return whenReady(applyFrom(0, exchange.request), (reply) => (access.hasGuessed ? CLOSE_CONNECTION : reply));
}
