import { expect, it } from 'vitest';
import { Access } from './access.ts';

it('answers a handler only what its rules state', () => {
  const access = new Access({
    authorizer: { allows: () => true },
    client: { principal: 'User:alice', clientHost: '127.0.0.1' },
    apiName: 'Example',
    authorization: [{ needs: 'Create', on: 'Topic', orOnCluster: 'Alter', askedByHandler: 'always' }],
  });
  expect([access.has('Create', 'Topic', 'orders'), access.has('Alter', 'Cluster')]).toEqual([true, true]);
  expect(() => access.has('Create', 'Cluster')).toThrow(
    'Example asks for Create on a Cluster, which it does not state',
  );
  expect(() => access.require('Read', 'Topic', 'orders')).toThrow('does not state');
});
