import { ListGroupsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** Lists only the groups coordinated here: clients ask every broker. */
export const listGroups = defineHandler({
  api: ListGroupsApi,
  authorization: [{ needs: 'Describe', on: 'Group', orOnCluster: 'Describe', isListing: true }],
  async handle({ statesFilter, typesFilter }, { broker }) {
    const states = new Set(statesFilter.map((state) => state.trim().toLowerCase()));
    const types = new Set(typesFilter.map((type) => type.toLowerCase()));
    const passes = (filter: Set<string>, value: string): boolean =>
      filter.size === 0 || filter.has(value.toLowerCase());
    const groups = await broker.groupCoordinator.listGroups();
    return {
      groups: groups.filter((group) => passes(states, group.groupState) && passes(types, group.groupType)),
    };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
