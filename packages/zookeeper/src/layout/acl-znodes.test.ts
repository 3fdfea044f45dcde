import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isValidPath } from '../znode.ts';
import { aclPath, decodeAclResourceName, decodeAcls, encodeAcls } from './acl-znodes.ts';

const groupPath = (resourceName, patternType = 'Literal') =>
  aclPath({ resourceType: 'Group', patternType, resourceName });

it("has Kafka's paths and data", () => {
  expect(groupPath('*')).toBe('/kafka-acl/Group/*');
  expect(groupPath('my app.', 'Prefixed')).toBe('/kafka-acl-extended/prefixed/Group/my app.');
  const data =
    '{"version":1,"acls":[{"principal":"User:a","permissionType":"Deny","operation":"ClusterAction","host":"*"}]}';
  expect(encodeAcls(decodeAcls(Buffer.from(data)))).toBe(data);
});

it('keeps every name in one znode of its own', () => {
  const awkward = fc.constantFrom('.', '..', '/', '%', '%2F', '\0', '\n', '\x7f', '\ufffd', '😀', 'a');
  const names = fc.oneof(
    fc.string({ unit: awkward, minLength: 1, maxLength: 4 }),
    fc.string({ unit: 'binary', minLength: 1 }),
  );
  fc.assert(
    fc.property(names, (name) => {
      const segments = groupPath(name).split('/');
      expect(isValidPath(groupPath(name))).toBe(true);
      expect(segments).toHaveLength(4);
      expect(decodeAclResourceName(segments[3])).toBe(name);
    }),
    { numRuns: 500 },
  );
  expect(['100%', '%61'].map(decodeAclResourceName)).toEqual([undefined, undefined]);
});

it.each([
  '',
  '{"version":2,"acls":[]}',
  '{"version":1,"acls":[{"principal":"User:a","permissionType":"Deny","operation":"Fly","host":"*"}]}',
])('reads nothing from %j', (data) => expect(decodeAcls(Buffer.from(data))).toBeUndefined());
