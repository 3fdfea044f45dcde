// A topic may be created and deleted while the answer to its creation is lost. The resent request must not bring it
// back under the same id, which a broker may still have logs for. So each sending has an id of its own, and the
// first part, which they share, is how the controller knows a repeat.
import { type Random, randomUuid } from '@odradek/platform';
import type { NewTopic } from './messages/controller-requests.ts';

const SHARED_CHARACTERS = 16;

export function withNewIds<Request extends { readonly topics: readonly NewTopic[] }>(
  request: Request,
  random: Random,
): Request {
  const renew = (id: string): string =>
    id.slice(0, SHARED_CHARACTERS) + randomUuid(random).slice(SHARED_CHARACTERS);
  return { ...request, topics: request.topics.map((topic) => ({ ...topic, topicId: renew(topic.topicId) })) };
}

export function isSameCreation(topicId: string, otherId: string | undefined): boolean {
  return topicId.slice(0, SHARED_CHARACTERS) === otherId?.slice(0, SHARED_CHARACTERS);
}
