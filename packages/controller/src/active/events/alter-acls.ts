import type { Acl, AclFilter, Outcome, ResourceAcls } from '@odradek/metadata';
import { addAcls, removeAcls } from '../../decisions/acl-changes.ts';
import { storeAcls } from '../../store/acl-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { handleEach, SUCCESS } from './outcomes.ts';

export async function createAcls(
  context: ControllerContext,
  { acls }: { readonly acls: readonly Acl[] },
): Promise<Outcome[]> {
  const { changed, results } = addAcls(context.store.decided.acls, acls);
  await store(context, changed);
  return results.map((refusal) => refusal ?? SUCCESS);
}

export async function deleteAcls(
  context: ControllerContext,
  { filters }: { readonly filters: readonly AclFilter[] },
): Promise<Acl[][]> {
  const { changed, results } = removeAcls(context.store.decided.acls, filters);
  await store(context, changed);
  return results;
}

async function store(context: ControllerContext, changed: readonly ResourceAcls[]): Promise<void> {
  if (changed.length > 0) context.logger.info(`Changing the ACLs of ${changed.length} resource pattern(s)`);
  await handleEach(context, changed, (resource) => storeAcls(context.store, resource));
}
