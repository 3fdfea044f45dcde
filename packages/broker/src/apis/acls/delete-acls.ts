import { type Acl, type AclFilter, DeleteAcls } from '@odradek/metadata';
import { DeleteAclsApi } from '@odradek/protocol';
import { controllerTimeoutMs, forwardValid, SUCCESS } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { entryOnWire, filterOf, patternOnWire, requireAcls, requireAtMost } from './shared.ts';

const MAX_FILTERS = 10_000;
/** A filter that names no resource makes the controller look at every ACL. */
const MAX_UNNAMED_FILTERS = 100;

/** Answers once no live broker has the ACLs. */
export const deleteAcls = defineHandler({
  api: DeleteAclsApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  async handle(request, { broker }) {
    const unnamedCount = request.filters.filter(
      ({ resourceNameFilter }) => resourceNameFilter === null,
    ).length;
    const removed = new Map<AclFilter | undefined, readonly Acl[]>();
    const results = await forwardValid(
      request.filters,
      (filter) => {
        requireAcls(broker);
        requireAtMost(MAX_FILTERS, request.filters.length, 'filters');
        requireAtMost(MAX_UNNAMED_FILTERS, unnamedCount, 'filters without a resource name');
        return filterOf(filter);
      },
      async (filters) => {
        const lists = await broker.controller.request(DeleteAcls, { filters }, controllerTimeoutMs());
        lists.forEach((acls, index) => removed.set(filters[index], acls));
        return lists.map(() => SUCCESS);
      },
    );
    return {
      filterResults: results.map(({ change, outcome }) => ({
        ...outcome,
        matchingAcls: removed
          .get(change)
          ?.map((acl) => ({ ...SUCCESS, ...patternOnWire(acl), ...entryOnWire(acl) })),
      })),
    };
  },
  errorResponse: ({ filters }, errorCode) => ({ filterResults: filters.map(() => ({ errorCode })) }),
});
