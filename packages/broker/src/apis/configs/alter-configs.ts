import { AlterConfigsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { changeConfigs, failAll, nullValueError } from './change-configs.ts';

/** Replaces all of a resource's overrides: those that are not named go back to their defaults. */
export const alterConfigs = defineHandler({
  api: AlterConfigsApi,
  authorization: [
    { needs: 'AlterConfigs', on: 'Topic', askedByHandler: 'for its configs' },
    { needs: 'AlterConfigs', on: 'Group', askedByHandler: 'likewise' },
    { needs: 'AlterConfigs', on: 'Cluster', askedByHandler: "for a broker's" },
  ],
  handle: (request, context) =>
    changeConfigs(request, context, ({ configs }) => {
      const withoutValue = configs.find(({ value }) => value === null);
      if (withoutValue) throw nullValueError(withoutValue.name);
      return { replace: true, entries: Object.fromEntries(configs.map(({ name, value }) => [name, value])) };
    }),
  errorResponse: failAll,
});
