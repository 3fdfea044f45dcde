import { defineApi } from '../schema/api.ts';
import { array, int16, int32, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Deletes groups that have no members, with their offsets. */
export const DeleteGroupsApi = defineApi({
  key: 42,
  name: 'DeleteGroups',
  versions: [0, 3],
  flexibleSince: 2,
  request: {
    groupsNames: array(string),
  },
  response: {
    throttleTimeMs: int32,
    results: structs({
      groupId: string,
      errorCode: int16,
      errorMessage: errorMessage.default(null).since(3),
    }),
  },
});
