import { type Config, scramCredentialOf } from '@odradek/metadata';
import { DescribeUserScramCredentialsApi, ErrorCode, SCRAM, SCRAM_MECHANISMS } from '@odradek/protocol';
import { distinctBy, SUCCESS } from '../forward.ts';
import { defineHandler } from '../handler.ts';

/** Tells of mechanisms and iterations, never of salts or keys. */
export const describeUserScramCredentials = defineHandler({
  api: DescribeUserScramCredentialsApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],
  handle({ users }, { broker: { metadataCache } }) {
    const describe = (user: string) => ({
      user,
      ...SUCCESS,
      credentialInfos: infosOf(metadataCache.userConfig(user)),
    });
    if (!users?.length) {
      const results = metadataCache.userNames().sort().map(describe);
      return { ...SUCCESS, results: results.filter(({ credentialInfos }) => credentialInfos.length > 0) };
    }
    const { distinct, isRepeated } = distinctBy(users, ({ name }) => name);
    const results = distinct.map((asked) => {
      const result = describe(asked.name);
      if (isRepeated(asked))
        return {
          user: asked.name,
          errorCode: ErrorCode.DUPLICATE_RESOURCE,
          errorMessage: 'The user is named twice',
        };
      if (result.credentialInfos.length > 0) return result;
      return {
        ...result,
        errorCode: ErrorCode.RESOURCE_NOT_FOUND,
        errorMessage: 'The user has no SCRAM credential',
      };
    });
    return { ...SUCCESS, results };
  },
  errorResponse: ({ users }, errorCode) => ({
    errorCode,
    results: (users ?? []).map(({ name }) => ({ user: name, errorCode })),
  }),
});

function infosOf(config: Config): { mechanism: number; iterations: number }[] {
  return SCRAM_MECHANISMS.flatMap((mechanism) => {
    const credential = scramCredentialOf(config, mechanism);
    return credential ? [{ mechanism: SCRAM[mechanism].code, iterations: credential.iterations }] : [];
  });
}
