import { ListGroupsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** Lists only the groups coordinated here: clients ask every broker. */
export const listGroups = defineHandler({
  api: ListGroupsApi,
  authorization: [{ needs: 'Describe', on: 'Group', orOnCluster: 'Describe', isListing: true }],
  async handle({ statesFilter }, { broker }) {
    const states = new Set(statesFilter.map((state) => state.trim().toLowerCase()));
    const groups = await broker.groupCoordinator.listGroups();
    return {
      groups: groups.filter(({ groupState }) => states.size === 0 || states.has(groupState.toLowerCase())),
    };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
