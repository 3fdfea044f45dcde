import { CreateAcls } from '@odradek/metadata';
import { CreateAclsApi } from '@odradek/protocol';
import { controllerTimeoutMs, forwardValid } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { aclOf, requireAcls, requireAtMost } from './shared.ts';

const MAX_CREATIONS = 10_000;

/** Answers once every live broker enforces the new ACLs. */
export const createAcls = defineHandler({
  api: CreateAclsApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  async handle({ creations }, { broker }) {
    const results = await forwardValid(
      creations,
      (creation) => {
        requireAcls(broker);
        requireAtMost(MAX_CREATIONS, creations.length, 'ACLs');
        return aclOf(creation);
      },
      (acls) => broker.controller.request(CreateAcls, { acls }, controllerTimeoutMs()),
    );
    return { results: results.map(({ outcome }) => outcome) };
  },
  errorResponse: ({ creations }, errorCode) => ({ results: creations.map(() => ({ errorCode })) }),
});
