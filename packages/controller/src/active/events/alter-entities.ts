import { type AlterUsersRequest, type EntityChange, entityPath, type Outcome } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { refuse } from '../../decisions/partition.ts';
import { storeEntity } from '../../store/entity-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { checkConfigSize } from './alter-configs.ts';
import { handleEach, SUCCESS } from './outcomes.ts';

/** Every broker holds them all in memory, and gets them all in one snapshot. */
const MAX_ENTITIES = 20_000;

export async function alterUsers(
  context: ControllerContext,
  { changes, onlyIfNoUsers }: AlterUsersRequest,
): Promise<Outcome[]> {
  const { image, logger } = context;
  if (onlyIfNoUsers && image.hasScramUsers) return changes.map(() => SUCCESS);
  logger.info(`Changing the SCRAM credentials of ${changes.length} user(s)`);
  return handleEach(context, changes, ({ name, entries }) => {
    const current = image.userConfig(name);
    const missing = Object.keys(entries).find((key) => entries[key] === null && !(key in current));
    if (missing) return refuse(ErrorCode.RESOURCE_NOT_FOUND, `The user has no ${missing} credential.`);
    return alterEntity(context, { path: entityPath('users', name), entries });
  });
}

export function alterEntities(
  context: ControllerContext,
  { changes }: { readonly changes: readonly EntityChange[] },
): Promise<Outcome[]> {
  context.logger.info(`Changing the configs of ${changes.length} user(s), client(s) or group(s)`);
  return handleEach(context, changes, (change) => alterEntity(context, change));
}

function alterEntity({ image, store }: ControllerContext, { path, entries, replace }: EntityChange): Outcome {
  const current = image.entityConfigs().get(path);
  const merged = Object.entries(replace ? entries : { ...current, ...entries });
  const config = Object.fromEntries(merged.filter((entry): entry is [string, string] => entry[1] !== null));
  if (!current && Object.keys(config).length === 0) return SUCCESS;
  if (!current && image.entityConfigs().size >= MAX_ENTITIES) {
    const message = `A cluster may have configs for ${MAX_ENTITIES} users, client ids, addresses and groups.`;
    return refuse(ErrorCode.POLICY_VIOLATION, message);
  }
  const refusal = checkConfigSize(config);
  if (!refusal) storeEntity(store, { path, config });
  return refusal ?? SUCCESS;
}
