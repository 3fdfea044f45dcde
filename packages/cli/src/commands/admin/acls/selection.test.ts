import { expect, it } from 'vitest';
import { selectAcls } from './selection.ts';

const alice = { allowPrincipal: ['User:alice'], topic: ['t'] };

it.each([
  [alice, ['Allow All t']],
  [
    { ...alice, operation: ['DESCRIBE_CONFIGS'], denyPrincipal: ['User:*'] },
    ['Allow DescribeConfigs t', 'Deny DescribeConfigs t'],
  ],
  [{ ...alice, consumer: true, group: ['g'] }, ['Allow Read t', 'Allow Describe t', 'Allow Read g']],
  [
    { ...alice, producer: true, idempotent: true },
    ['Allow Write t', 'Allow Describe t', 'Allow Create t', 'Allow IdempotentWrite kafka-cluster'],
  ],
])('adds for %j', (options, expected) => {
  const acls = selectAcls(options, 'add');
  expect(acls.map((acl) => `${acl.permissionType} ${acl.operation} ${acl.resourceName}`)).toEqual(expected);
});

it.each([
  [{ topic: ['t'] }, 'give --allow-principal or --deny-principal'],
  [{ ...alice, topic: undefined }, 'give --topic'],
  [{ ...alice, topic: [''] }, 'not named'],
  [{ ...alice, allowPrincipal: ['alice'] }, 'such as User:alice'],
  [{ ...alice, allowHost: ['10.0.0.0/33'] }, 'takes an IP address'],
  [{ ...alice, denyHost: ['10.0.0.1'] }, '--deny-host needs --deny-principal'],
  [{ ...alice, operation: ['ClusterAction'] }, 'the operations on a Topic are'],
  [{ ...alice, resourcePatternType: 'match' }, 'one of Literal, Prefixed,'],
  [{ ...alice, consumer: true }, '--consumer needs --group'],
  [{ ...alice, producer: true, operation: ['Read'] }, '--operation cannot be used with --producer'],
])('refuses to add for %j', (options, message) => {
  expect(() => selectAcls(options, 'add')).toThrow(message);
});
