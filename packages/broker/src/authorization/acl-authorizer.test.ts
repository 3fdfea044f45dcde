import { AclTable } from '@odradek/metadata';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { AclAuthorizer } from './acl-authorizer.ts';

/** An ACL on topics is written `Allow alice Read orders 10.0.0.1`. A name that ends in + is a prefix. */
function tableOf(lines: readonly string[], table = new AclTable()) {
  for (const line of lines) {
    const [permissionType, user, operation, name, host = '*'] = line.split(' ');
    const patternType = name.endsWith('+') ? 'Prefixed' : 'Literal';
    const pattern = { resourceType: 'Topic', patternType, resourceName: name.replace('+', '') };
    const entry = { principal: `User:${user}`, host, operation, permissionType };
    table.set({ ...pattern, entries: [...(table.get(pattern)?.entries ?? []), entry] });
  }
  return table;
}

function setUp(table: AclTable | undefined, allowsEveryoneIfNoAclFound = false) {
  const logged = [];
  const platform = { clock: { monotonicMs: () => 0 }, logger: { warn: (fields) => logged.push(fields) } };
  const authorizer = new AclAuthorizer(
    platform,
    { superUsers: ['User:root'], allowsEveryoneIfNoAclFound },
    () => table,
  );
  const allows = (question: string) => {
    const [user, operation, resourceName, clientHost = '127.0.0.1'] = question.split(' ');
    return authorizer.allows(
      { principal: `User:${user}`, clientHost },
      { operation, resourceType: 'Topic', resourceName },
    );
  };
  return { authorizer, allows, logged };
}

const alice = { principal: 'User:alice', clientHost: '127.0.0.1' };

describe('one resource', () => {
  it.each([
    [[], 'alice Read orders', false],
    [[], 'root Read orders', true],
    [['Deny root All *'], 'root Read orders', true],
    [['Allow alice Read orders'], 'alice Read orders', true],
    [['Allow alice Read orders'], 'bob Read orders', false],
    [['Allow alice Read orders'], 'Alice Read orders', false],
    [['Allow alice Read orders'], 'alice Write orders', false],
    [['Allow alice Read orders'], 'alice Read orders2', false],
    [['Allow alice Read orders'], 'alice Read *', false],
    [['Allow alice Read *'], 'alice Read orders', true],
    [['Allow alice Read *+'], 'alice Read orders', false],
    [['Allow alice Read ord+'], 'alice Read orders', true],
    [['Allow alice Read orders+'], 'alice Read orders', true],
    [['Allow alice Read orders+'], 'alice Read order', false],
    [['Allow * All orders'], 'bob Delete orders', true],
    [['Allow alice All orders', 'Deny * Read o+'], 'alice Read orders', false],
    [['Allow alice Read orders', 'Deny alice All *'], 'alice Read orders', false],
    [['Allow alice All orders', 'Deny alice Read orders'], 'alice Describe orders', true],
    [['Allow alice Read orders', 'Deny alice Describe orders'], 'alice Describe orders', false],
    [['Allow alice Read orders', 'Deny alice Describe orders'], 'alice Read orders', true],
    ...['Read', 'Write', 'Delete', 'Alter'].map((name) => [
      [`Allow alice ${name} t`],
      'alice Describe t',
      true,
    ]),
    [['Allow alice Create t'], 'alice Describe t', false],
    [['Allow alice AlterConfigs t'], 'alice DescribeConfigs t', true],
    [['Allow alice Alter t'], 'alice DescribeConfigs t', false],
    [['Allow alice Read t 10.0.0.1'], 'alice Read t 10.0.0.1', true],
    [['Allow alice Read t 10.0.0.1'], 'alice Read t 10.0.0.10', false],
    [['Allow alice Read t', 'Deny alice Read t 10.0.0.1'], 'alice Read t 10.0.0.2', true],
    [['Allow alice Read t', 'Deny alice Read t 0:0:0:0:0:0:0:1'], 'alice Read t ::1', false],
    [['Allow alice Read t', 'Deny * All t 127.0.0.0/8'], 'alice Read t 127.0.0.1', false],
    [['Allow alice Read t 10.0.0.0/8', 'Deny alice Read t 10.1.0.0/16'], 'alice Read t 10.2.0.1', true],
    [['Allow alice Read t 10.0.0.0/8', 'Deny alice Read t 10.1.0.0/16'], 'alice Read t 10.1.0.1', false],
    [['Allow alice Read t localhost'], 'alice Read t 127.0.0.1', false],
  ])('with %j, %s is %s', (acls, question, expected) => {
    expect(setUp(tableOf(acls)).allows(question)).toBe(expected);
  });

  it('is open to everyone, if so configured, only while no ACL at all covers it', () => {
    const { allows } = setUp(tableOf(['Deny bob Write audit+']), true);
    expect(allows('alice Read orders')).toBe(true);
    expect(allows('alice Read audit-1')).toBe(false);
  });

  it('is closed to all but super users while the ACLs are unknown', () => {
    const { allows, authorizer } = setUp(undefined, true);
    expect([
      allows('alice Read t'),
      authorizer.allowsOnSome(alice, 'Write', 'Topic'),
      authorizer.canJudge(alice),
    ]).toEqual([false, false, false]);
    expect([allows('root Read t'), authorizer.canJudge({ ...alice, principal: 'User:root' })]).toEqual([
      true,
      true,
    ]);
  });
});

describe('some resource of a type', () => {
  it('is allowed exactly if one can be found', () => {
    const { constantFrom: oneOf } = fc;
    const line = fc
      .tuple(
        oneOf('Allow', 'Deny'),
        oneOf('alice', 'bob', '*'),
        oneOf('Write', 'Read', 'All'),
        oneOf('*', 'a', 'ab', 'b', 'a+', 'ab+', 'b+'),
      )
      .map((words) => words.join(' '));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
        const { authorizer, allows } = setUp(tableOf(lines));
        const exists = ['a', 'ab', 'b', 'az', 'abz', 'bz', 'z'].some((name) => allows(`alice Write ${name}`));
        expect(authorizer.allowsOnSome(alice, 'Write', 'Topic')).toBe(exists);
      }),
      { numRuns: 1000 },
    );
  });

  it('follows changes', () => {
    const table = new AclTable();
    const { authorizer } = setUp(table);
    expect(authorizer.allowsOnSome(alice, 'Write', 'Topic')).toBe(false);
    tableOf(['Allow alice Write t'], table);
    expect(authorizer.allowsOnSome(alice, 'Write', 'Topic')).toBe(true);
  });
});

it('logs few of many denials', () => {
  const { authorizer, logged } = setUp(new AclTable());
  const action = { operation: 'Read', resourceType: 'Group', resourceName: 'g'.repeat(30_000) };
  for (let count = 0; count < 1000; count++) authorizer.logDenial(alice, action, 'JoinGroup');
  expect(logged).toHaveLength(10);
  expect(logged[0]).toEqual({
    ...alice,
    operation: 'Read',
    resource: `Group:${'g'.repeat(255)}`,
    request: 'JoinGroup',
  });
});
