import type { Assignment } from '../../epochs/assignment.ts';

export interface Subscriber {
  readonly id: string;
  readonly instanceId: string | null;
  /** Each has a count in `partitionCounts`. */
  readonly topicIds: readonly string[];
  /** Its last target. */
  readonly previous: Assignment;
}

/** Gives each partition of a subscribed topic to exactly one of the topic's subscribers. */
export type Assignor = (
  members: readonly Subscriber[],
  partitionCounts: ReadonlyMap<string, number>,
) => Map<string, Assignment>;

/** Each topic's subscribers, in the order given. */
export function subscribersByTopic<Member extends Pick<Subscriber, 'topicIds'>>(
  members: readonly Member[],
): Map<string, Member[]> {
  const byTopic = new Map<string, Member[]>();
  for (const member of members) {
    for (const topicId of member.topicIds) {
      const subscribers = byTopic.get(topicId) ?? [];
      byTopic.set(topicId, subscribers);
      subscribers.push(member);
    }
  }
  return byTopic;
}
