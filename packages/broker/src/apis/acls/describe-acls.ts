import { matchesEntry } from '@odradek/metadata';
import { DescribeAclsApi } from '@odradek/protocol';
import { outcomeOf, SUCCESS } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { entryOnWire, filterOf, patternOnWire, requireAcls } from './shared.ts';

/** Any broker answers from its cache. Web UIs ask this to learn whether to show ACLs at all. */
export const describeAcls = defineHandler({
  api: DescribeAclsApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],
  handle(request, { broker }) {
    try {
      const table = requireAcls(broker);
      const filter = filterOf(request);
      const resources = table.matching(filter).map((resource) => ({
        ...patternOnWire(resource),
        acls: resource.entries.filter((entry) => matchesEntry(filter, entry)).map(entryOnWire),
      }));
      return { ...SUCCESS, resources: resources.filter(({ acls }) => acls.length > 0) };
    } catch (error) {
      return outcomeOf(error);
    }
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
