import { AclTable } from '@odradek/metadata';
import { deferred } from '@odradek/platform';
import { ErrorCode, mentions } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { offsetFetch } from '../apis/groups/offset-fetch.ts';
import { fetchHandler } from '../apis/data/fetch.ts';
import { CLOSE_CONNECTION } from '../apis/handler.ts';
import { HANDLERS } from '../apis/index.ts';
import { handle } from '../server/pipeline.ts';
import { AclAuthorizer } from './acl-authorizer.ts';
import { enforce } from './enforce.ts';
import { NAME_KINDS, OPEN_TO_ALL } from './rules.ts';

/** Starts a request that is allowed, and lets it go on once the broker's ACLs have become `later`. */
async function answerAcross(handler, request, later: AclTable | undefined) {
  let acls: AclTable | undefined = new AclTable();
  const logged = [];
  const waiting = deferred();
  const authorizer = new AclAuthorizer(
    { clock: { monotonicMs: () => 0 }, logger: { warn: (_, message) => logged.push(message) } },
    { superUsers: [], allowsEveryoneIfNoAclFound: true },
    () => acls,
  );
  const read = (mayRead) => ({
    topic: 'orders',
    errorCode: mayRead({ topic: 'orders' }) ? ErrorCode.NONE : ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  });
  const broker = {
    authorizer,
    metadataCache: { topic: () => undefined },
    fetchSessions: {
      fetch: (_request, _client, mayRead) => waiting.promise.then(() => ({ partitions: [read(mayRead)] })),
    },
    groupCoordinator: {
      shardFor: () => waiting.promise.then(() => ({ fetchOffsets: () => [{ name: 'orders' }] })),
    },
  };
  const connection = { principal: 'User:alice', clientHost: '127.0.0.1' };
  const reply = enforce({ handler, request, broker, connection, apiVersion: 7 }, handle);
  acls = later;
  waiting.resolve();
  return { reply: await reply, logged };
}

const FETCH = { replicaId: -1, replicaState: { replicaId: -1 }, isolationLevel: 0 };

it('finds what each rule guards, in every version', () => {
  const unguarded = [];
  for (const { api, authorization } of HANDLERS) {
    for (const { on, askedByHandler, isListing } of authorization === OPEN_TO_ALL ? [] : authorization) {
      if (on === 'Cluster' || askedByHandler) continue;
      for (let version = api.minVersion; version <= api.maxVersion; version++) {
        const layout = (isListing ? api.response : api.request).layout(version);
        if (!mentions(layout, NAME_KINDS[on])) unguarded.push(`${api.name} ${version} ${on}`);
      }
    }
  }
  // These versions have no transactions.
  expect(unguarded).toEqual([0, 1, 2].map((version) => `Produce ${version} TransactionalId`));
});

describe('a request that waits', () => {
  it.each([
    ['Fetch', fetchHandler, FETCH],
    ['OffsetFetch', offsetFetch, { groupId: 'billing', topics: null }],
  ])('is not denied because the broker stops or loses its session: %s', async (_, handler, request) => {
    const { reply, logged } = await answerAcross(handler, request, undefined);
    expect(reply).toBe(CLOSE_CONNECTION);
    expect(logged).not.toContain('Access denied');
  });

  it('is denied by an ACL that came meanwhile', async () => {
    const later = new AclTable();
    later.set({
      resourceType: 'Topic',
      patternType: 'Literal',
      resourceName: 'orders',
      entries: [{ principal: 'User:alice', host: '*', operation: 'Read', permissionType: 'Deny' }],
    });
    const { reply, logged } = await answerAcross(fetchHandler, FETCH, later);
    expect(reply.responses[0].partitions[0].errorCode).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    expect(logged).toEqual(['Access denied']);
  });
});
