import { AclTable } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { encodeAcls } from '@odradek/zookeeper';
import { expect, it } from 'vitest';
import { addAcls, MAX_CLUSTER_ACL_BYTES, MAX_PATTERN_ACL_BYTES, removeAcls } from './acl-changes.ts';

const acl = (resourceName, user) => ({
  resourceType: 'Topic',
  patternType: 'Literal',
  resourceName,
  principal: `User:${user}`,
  host: '*',
  operation: 'DescribeConfigs',
  permissionType: 'Allow',
});
const tableOf = (acls) => new AclTable(addAcls(new AclTable(), acls).changed);

it('adds an ACL once', () => {
  const table = tableOf([acl('t', 'a'), acl('t', 'a'), acl('t', 'b')]);
  expect(table.all().map(({ entries }) => entries.length)).toEqual([2]);
  expect(addAcls(table, [acl('t', 'b')])).toEqual({ changed: [], results: [undefined] });
});

it('lists a removed ACL under the first filter that matches it', () => {
  const table = tableOf([acl('t', 'a'), acl('t', 'b'), acl('u', 'a')]);
  const { changed, results } = removeAcls(table, [acl('t', 'a'), { ...acl('t', 'a'), principal: null }]);
  expect(results).toEqual([[acl('t', 'a')], [acl('t', 'b')]]);
  expect(changed).toMatchObject([{ resourceName: 't', entries: [] }]);
});

it('keeps a znode within its bound, also with names that JSON lengthens', () => {
  const acls = Array.from({ length: 5000 }, (_, index) => acl('t', `${'\0'.repeat(20)}${index}`));
  const { changed, results } = addAcls(new AclTable(), acls);
  expect(results.at(-1).errorCode).toBe(ErrorCode.POLICY_VIOLATION);
  expect(changed[0].entries).toHaveLength(results.filter((refusal) => !refusal).length);
  expect(Buffer.byteLength(encodeAcls(changed[0].entries))).toBeLessThan(MAX_PATTERN_ACL_BYTES);
});

it("bounds a cluster's ACLs", () => {
  const acls = Array.from({ length: 16_000 }, (_, index) => acl(`t${index}`, 'a'.repeat(1000)));
  const { changed, results } = addAcls(new AclTable(), acls);
  expect(results.at(-1).errorMessage).toContain('of a cluster');
  expect(new AclTable(changed).sizeBytes).toBeLessThanOrEqual(MAX_CLUSTER_ACL_BYTES);
});
