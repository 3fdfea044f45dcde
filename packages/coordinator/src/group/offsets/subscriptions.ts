import { CONSUMER_PROTOCOL_TYPE, decodeSubscribedTopics, MalformedMessageError } from '@odradek/protocol';
import type { Group } from '../group.ts';

/** The topics that the members consume. Undefined when that cannot be told, and any topic may be in use. */
export function subscribedTopics(group: Group): Set<string> | undefined {
  if (group.members.size > 0 && group.protocolType !== CONSUMER_PROTOCOL_TYPE) return undefined;
  const subscriptions = [...group.members.values()].flatMap(({ protocols }) => protocols);
  try {
    return new Set(subscriptions.flatMap(({ metadata }) => decodeSubscribedTopics(metadata)));
  } catch (error) {
    if (error instanceof MalformedMessageError) return undefined;
    throw error;
  }
}
