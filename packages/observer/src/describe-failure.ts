import { isTransient } from '@odradek/client';
import { messageOf, NetworkError } from '@odradek/platform';

/**
 * For one that has reached the cluster before, a connection that fails is an outage of `peer`. The client's own
 * message cannot know that, and guesses at the security settings.
 */
export function describeFailure(error: unknown, peer: string): string {
  if (!(error instanceof NetworkError && isTransient(error))) return messageOf(error);
  return `${peer} ${error.code === 'ETIMEDOUT' ? 'does not answer' : 'cannot be reached'}`;
}
