import { messageOf, UserError } from '@odradek/platform';
import { hasErrorCode, type ZooKeeperClient } from '@odradek/zookeeper';

/**
 * In session timeouts, by when a dead process's znodes are gone. ZooKeeper rounds a session's end up to its
 * next tick, which is at most half a timeout, and a busy server is later still.
 */
export const EXPIRY_ALLOWANCE = 2;

export function isSessionOver(error: unknown): boolean {
  return hasErrorCode(error, 'SESSION_EXPIRED', 'SESSION_CLOSED');
}

/** ZooKeeper accepts any password. A wrong one first shows when a znode is refused. */
export function explainIfUnauthorized(error: unknown): unknown {
  if (!hasErrorCode(error, 'NO_AUTH')) return error;
  return new UserError(
    `${messageOf(error)}. The znodes are secured: give this broker the cluster's ` +
      'zookeeper.digest.username and zookeeper.digest.password.',
  );
}

/** Opens sessions until one lasts through `work`, and leaves that one open. */
export async function inFirstLastingSession<T>(
  openSession: () => Promise<ZooKeeperClient>,
  work: (zookeeper: ZooKeeperClient) => Promise<T>,
): Promise<{ zookeeper: ZooKeeperClient; result: T }> {
  for (;;) {
    const zookeeper = await openSession();
    try {
      return { zookeeper, result: await work(zookeeper) };
    } catch (error) {
      await zookeeper.close();
      if (!isSessionOver(error)) throw explainIfUnauthorized(error);
    }
  }
}

/** Lets work that belongs to a session end quietly with it. Any other failure ends the thread. */
export function whileSessionLasts(work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    if (!isSessionOver(error)) throw explainIfUnauthorized(error);
  });
}

/** Whether a conditional write succeeded for certain. If not, the caller reads again to learn where it stands. */
export async function attempt(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (hasErrorCode(error, 'NODE_EXISTS', 'NO_NODE', 'BAD_VERSION', 'OUTCOME_UNKNOWN')) return false;
    throw error;
  }
}
