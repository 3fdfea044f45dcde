import type { AlterUsersRequest, Outcome } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { refuse } from '../../decisions/partition.ts';
import { storeUser } from '../../store/user-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { handleEach, SUCCESS } from './outcomes.ts';

/** Every broker holds all users in memory, and gets them all in one snapshot. */
const MAX_USERS = 10_000;

export async function alterUsers(
  context: ControllerContext,
  { changes, onlyIfNoUsers }: AlterUsersRequest,
): Promise<Outcome[]> {
  const { image, store, logger } = context;
  if (onlyIfNoUsers && image.hasScramUsers) return changes.map(() => SUCCESS);
  logger.info(`Changing the SCRAM credentials of ${changes.length} user(s)`);
  return handleEach(context, changes, ({ name, entries }) => {
    const current = image.userConfig(name);
    const missing = Object.keys(entries).find((key) => entries[key] === null && !(key in current));
    if (missing) return refuse(ErrorCode.RESOURCE_NOT_FOUND, `The user has no ${missing} credential.`);
    if (Object.keys(current).length === 0 && image.userCount >= MAX_USERS)
      return refuse(ErrorCode.POLICY_VIOLATION, `A cluster may have ${MAX_USERS} users.`);
    const merged = Object.entries({ ...current, ...entries });
    const config = Object.fromEntries(merged.filter((entry): entry is [string, string] => entry[1] !== null));
    storeUser(store, { name, config });
    return SUCCESS;
  });
}
