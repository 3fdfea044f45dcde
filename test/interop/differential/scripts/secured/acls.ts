import { CreateAclsApi, DeleteAclsApi, DescribeAclsApi } from '@odradek/protocol';
import {
  acl,
  aclFilter,
  Operation,
  Pattern,
  Permission,
  replaceAcls,
  Resource,
  untilAclCount,
} from '../../acl-requests.ts';
import { type Script, versionsOf } from '../../session.ts';

const ACLS = [
  acl('orders'),
  acl('orders', { operation: Operation.WRITE, host: '10.0.0.1' }),
  acl('orders', { principal: 'User:*', permissionType: Permission.DENY }),
  acl('orders', { resourceType: Resource.GROUP }),
  acl('ord', { resourcePatternType: Pattern.PREFIXED }),
  acl('*', { operation: Operation.ALL }),
  acl('payments', { principal: 'User:CN=other,O=some where' }),
  acl('kafka-cluster', { resourceType: Resource.CLUSTER, operation: Operation.DESCRIBE }),
  acl('a b', { resourceType: Resource.TRANSACTIONAL_ID, operation: Operation.WRITE }),
];

const FILTERS = {
  everything: {},
  'by name': { resourceNameFilter: 'orders' },
  'by type': { resourceTypeFilter: Resource.GROUP },
  literal: { patternTypeFilter: Pattern.LITERAL, resourceNameFilter: 'ord' },
  prefixed: { patternTypeFilter: Pattern.PREFIXED },
  matching: { patternTypeFilter: Pattern.MATCH, resourceNameFilter: 'orders' },
  'matching any name': { patternTypeFilter: Pattern.MATCH },
  'wildcard name': { resourceNameFilter: '*' },
  'empty name': { resourceNameFilter: '' },
  'by principal': { principalFilter: 'User:*' },
  'by host': { hostFilter: '10.0.0.1' },
  'by operation': { operation: Operation.READ },
  'by the operation All': { operation: Operation.ALL },
  denials: { permissionType: Permission.DENY },
  'unknown resource type': { resourceTypeFilter: 0 },
  'unknown pattern type': { patternTypeFilter: 0 },
  'unknown operation': { operation: 0 },
  'permission from the future': { permissionType: 99 },
};

const CREATIONS = {
  'any resource type': acl('a', { resourceType: 1 }),
  'unknown resource type': acl('a', { resourceType: 0 }),
  'any pattern type': acl('a', { resourcePatternType: 1 }),
  'matching pattern type': acl('a', { resourcePatternType: Pattern.MATCH }),
  'any operation': acl('a', { operation: 1 }),
  'operation from the future': acl('a', { operation: 99 }),
  'any permission': acl('a', { permissionType: 1 }),
  'empty name': acl(''),
  'another cluster': acl('other', { resourceType: Resource.CLUSTER }),
  'principal without a type': acl('a', { principal: 'guest' }),
  'principal of another type': acl('a', { principal: 'Group:guests' }),
  'empty host': acl('a', { host: '' }),
  'illegal topic name': acl('a b'),
  'operation that the resource lacks': acl('a', { resourceType: Resource.GROUP, operation: Operation.WRITE }),
  'delegation token': acl('a', { resourceType: Resource.DELEGATION_TOKEN }),
  user: acl('User:a', { resourceType: Resource.USER }),
};

/** ACLs have no order, and no one field identifies them. */
const listed = (acls: object[]) => acls.map((entry) => Object.values(entry).join(' ')).sort();
const described = ({ errorCode, resources }) => ({
  errorCode,
  acls: listed(
    resources.flatMap(({ acls, ...resource }) => acls.map((entry) => ({ ...resource, ...entry }))),
  ),
});
const deleted = ({ filterResults }) => ({
  filterResults: filterResults.map(({ errorCode, matchingAcls }) => ({
    errorCode,
    acls: listed(matchingAcls.map((entry) => ({ ...entry, errorMessage: '' }))),
  })),
});

export const acls: Script = async (session) => {
  await replaceAcls(session, []);
  await session.askInEachVersion('none', DescribeAclsApi, aclFilter());
  await session.askInEachVersion('valid, then repeated', CreateAclsApi, { creations: ACLS });
  await untilAclCount(session, ACLS.length);
  await session.askInEachVersion('all', DescribeAclsApi, aclFilter(), { view: described });
  for (const [label, fields] of Object.entries(FILTERS))
    await session.ask(label, DescribeAclsApi, aclFilter(fields), { view: described });

  const remove = (label: string, filters: object[], options = {}) =>
    session.ask(label, DeleteAclsApi, { filters }, { view: deleted, ...options });
  for (const [label, fields] of Object.entries(FILTERS)) {
    await replaceAcls(session, ACLS);
    await remove(label, [aclFilter(fields)]);
  }
  for (const version of versionsOf(DeleteAclsApi)) {
    await replaceAcls(session, ACLS);
    await remove(`two filters, v${version}`, [aclFilter(FILTERS.denials), aclFilter(FILTERS.prefixed)], {
      version,
    });
  }
  await untilAclCount(session, ACLS.length - 2);
  await session.ask('what is left', DescribeAclsApi, aclFilter(), { view: described });
  await remove('overlapping filters', [aclFilter(FILTERS['by type']), aclFilter(FILTERS['by name'])]);
  await remove('no filters', []);

  await session.ask('nothing', CreateAclsApi, { creations: [] });
  for (const [label, creation] of Object.entries(CREATIONS))
    await session.ask(label, CreateAclsApi, { creations: [creation] });
  await session.ask('valid beside invalid', CreateAclsApi, { creations: [acl('b'), acl(''), acl('b')] });
};
