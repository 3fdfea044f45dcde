// Finds the parts of a request that a fault is aimed at, and fails just those.
import { CLOSE_CONNECTION, type Exchange, type Reply, withRefusal } from '@odradek/broker';
import {
  type Api,
  codedNames,
  emptied,
  FetchApi,
  itemsOf,
  type Layout,
  mentions,
  type NameKind,
  type Names,
  namesOf,
  type RequestOf,
  splitMessage,
} from '@odradek/protocol';
import { type Aim, AIMED_KINDS, partMatcher } from './aim.ts';

/** An innermost part of a message, such as one partition's. */
interface Leaf {
  readonly names: Names;
  readonly part: unknown;
}

function leavesOf(layout: Layout, part: unknown, outer?: Names): Leaf[] {
  const names = namesOf(layout, part, outer);
  const inner = layout.lists.flatMap(({ field, item }) =>
    itemsOf(part, field).flatMap((each) => leavesOf(item, each, names)),
  );
  return inner.length > 0 ? inner : [{ names, part }];
}

export function errorCodeIn(part: unknown): number {
  const { errorCode, partitionErrorCode, acknowledgeErrorCode } = part as Partial<Record<string, number>>;
  return (errorCode ?? partitionErrorCode ?? 0) || (acknowledgeErrorCode ?? 0);
}

/** One request as one fault sees it. */
export class Target {
  readonly #exchange: Exchange;
  readonly #asked: Layout;
  readonly #answered: Layout;
  /** Undefined if the fault is aimed at the whole request. */
  readonly #isAimedAt: ((names: Names) => boolean) | undefined;
  /** The finest that the fault tells apart. */
  readonly #kind: NameKind;

  constructor(aim: Aim, exchange: Exchange) {
    const { broker, handler, apiVersion, clientId } = exchange;
    const matches = partMatcher(aim, clientId ?? '');
    const topicOf = ({ topic, topicId }: Names): string | undefined =>
      topic ?? (topicId && broker.metadataCache.topicById(topicId)?.name);
    this.#exchange = exchange;
    this.#asked = handler.api.request.layout(apiVersion);
    this.#answered = handler.api.response.layout(apiVersion);
    this.#isAimedAt = matches && ((names) => matches({ ...names, topic: topicOf(names) }));
    const isToldApart = (kind: (typeof AIMED_KINDS)[number]): boolean =>
      aim[kind] !== undefined ||
      (aim.prefix !== undefined && kind !== 'partition' && mentions(this.#asked, kind));
    this.#kind = AIMED_KINDS.find(isToldApart) ?? 'topic';
  }

  /** A fetch reads its session's partitions without naming them, and changes nothing. So it is judged once read. */
  get needsReply(): boolean {
    return this.#isAimedAt !== undefined && this.#exchange.handler.api === FetchApi;
  }

  get isNamed(): boolean {
    const { request } = this.#exchange;
    const isAimedAt = this.#isAimedAt;
    return (
      !isAimedAt || this.#matching(this.#asked, request).length > 0 || codedNames(request).some(isAimedAt)
    );
  }

  isAnsweredIn(reply: Reply<Api>): boolean {
    return typeof reply !== 'symbol' && this.#matching(this.#answered, reply).length > 0;
  }

  /** Whether some part at which the fault is aimed has been carried out. */
  hasSucceeded(reply: Reply<Api>): boolean {
    if (typeof reply === 'symbol') return reply !== CLOSE_CONNECTION;
    const leaves = this.#matching(this.#answered, reply);
    return !errorCodeIn(reply) && (leaves.length === 0 || leaves.some(({ part }) => !errorCodeIn(part)));
  }

  /** `rest` is to be carried out. It is absent where nothing is left, or the API can only fail as a whole. */
  refuse(errorCode: number): { readonly refusal: Reply<Api>; readonly rest?: unknown } {
    const { handler, request } = this.#exchange;
    if (this.#isAimedAt && mentions(this.#answered, this.#kind)) {
      const { picked, rest } = splitMessage(this.#asked, request, this.#kind, this.#isAimedAt);
      const refusal = picked === undefined ? undefined : handler.errorResponse(picked, errorCode);
      const isForParts =
        typeof refusal === 'symbol' || (refusal && !errorCodeIn(refusal) && this.isAnsweredIn(refusal));
      if (isForParts) return { refusal, rest };
    }
    return { refusal: handler.errorResponse(request, errorCode) };
  }

  /** The reply of a request that has been carried out, as if the matching parts had failed. */
  fail(reply: Reply<Api>, errorCode: number): Reply<Api> {
    const { refusal, rest } = this.needsReply ? this.#refuseFetch(reply, errorCode) : this.refuse(errorCode);
    if (rest === undefined || typeof reply === 'symbol' || !this.#isAimedAt) return refusal;
    const others = splitMessage(this.#answered, reply, this.#kind, this.#isAimedAt, this.#outerNames).rest;
    return withRefusal(this.#exchange, others ?? emptied(this.#answered, reply), refusal);
  }

  /** The session goes on, so that the client meets only the partitions' errors. */
  #refuseFetch(reply: Reply<Api>, errorCode: number): ReturnType<Target['refuse']> {
    const { handler, request } = this.#exchange;
    const leaves = [...this.#matching(this.#asked, request), ...this.#matching(this.#answered, reply)];
    const partitionsByTopic = new Map<string | undefined, Set<number | undefined>>();
    for (const { names } of leaves) {
      const key = names.topic ?? names.topicId;
      partitionsByTopic.set(key, (partitionsByTopic.get(key) ?? new Set<number>()).add(names.partition));
    }
    // Each version encodes either the name or the id.
    const topics = Array.from(partitionsByTopic, ([key, indexes]) => ({
      topic: key,
      topicId: key,
      partitions: Array.from(indexes, (partition) => ({ partition })),
    }));
    const asFullFetch = { ...(request as RequestOf<typeof FetchApi>), sessionEpoch: 0, topics };
    return { refusal: handler.errorResponse(asFullFetch, errorCode), rest: request };
  }

  /** A reply does not repeat its request's group or transactional id. */
  get #outerNames(): Names {
    return namesOf(this.#asked, this.#exchange.request);
  }

  #matching(layout: Layout, message: unknown): Leaf[] {
    return leavesOf(layout, message, this.#outerNames).filter(
      ({ names }) => this.#isAimedAt?.(names) ?? true,
    );
  }
}
