import { readFileSync } from 'node:fs';
import { CreateAclsApi, DeleteAclsApi, DescribeAclsApi, MetadataApi } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { connect } from '../../support/connect.ts';
import { useCommandLine } from '../admin-cli/support.ts';
import { ANY_ACL, AUTHORIZER, creationOf, errorsIn } from './support.ts';

// Every client is User:ANONYMOUS, and may do whatever no ACL covers.
const { cluster, json, output, fail } = useCommandLine({
  overrides: { ...AUTHORIZER, 'allow.everyone.if.no.acl.found': true },
});

const send = async (api, body, broker = cluster().broker(1)) =>
  (await connect(broker.address)).send(api, body);
const brief = (acls) => acls.map((acl) => `${acl.operation} ${acl.resourceType} ${acl.resourceName}`);

it('adds, lists and removes ACLs by role', async () => {
  const producer = '--allow-principal User:p --producer --topic orders --transactional-id x';
  expect(await output(`acls --add ${producer}`)).toMatch(/^Added 5 ACLs.\nRESOURCE +NAME/);
  await json(
    'acls --add --allow-principal User:c --consumer --topic ord --group a/b --resource-pattern-type prefixed',
  );
  expect(
    brief(await json('acls --list --topic orders --resource-pattern-type match --principal User:c')),
  ).toEqual(['Describe Topic ord', 'Read Topic ord']);
  expect(await output('zk get /kafka-acl-extended/prefixed/Group/a%2Fb')).toContain('"permissionType"');
  expect(await json(`acls --remove ${producer}`)).toHaveLength(5);
  await fail('acls --remove --topic ord', 2, 'add --force');
  expect(
    await json('acls --remove --topic ord --group a/b --resource-pattern-type any --force'),
  ).toHaveLength(3);
});

it('refuses a malformed ACL or filter, and takes the others of the request', async () => {
  const valid = creationOf('v', 'Read Topic valid');
  const mistakes = [
    { resourceName: '' },
    { resourceName: 'n'.repeat(1025) },
    { resourceType: 4 },
    { resourceType: 1 },
    { resourcePatternType: 2 },
    { principal: 'v' },
    { host: '' },
    { host: '10.0.0.0/33' },
    { operation: 99 },
    { permissionType: -1 },
  ];
  const { results } = await send(CreateAclsApi, {
    creations: [valid, ...mistakes.map((each) => ({ ...valid, ...each }))],
  });
  expect(results.map(errorsIn)).toEqual([[], ...mistakes.map(() => ['INVALID_REQUEST'])]);
  expect(errorsIn(await send(DescribeAclsApi, { ...ANY_ACL, operation: 0 }))).toEqual(['INVALID_REQUEST']);
  const { filterResults } = await send(DeleteAclsApi, { filters: [{ ...ANY_ACL, operation: 0 }, ANY_ACL] });
  expect(filterResults).toMatchObject([
    { errorCode: 42, matchingAcls: [] },
    { errorCode: 0, matchingAcls: [{ resourceName: 'valid' }] },
  ]);
});

it('denies a range of hosts', async () => {
  const ask = async () =>
    errorsIn(await send(MetadataApi, { topics: [{ name: 'near' }], allowAutoTopicCreation: false }));
  await json(
    'acls --add --allow-principal User:* --deny-principal User:* --deny-host 10.0.0.0/8 --topic near',
  );
  expect(await ask()).toEqual(['UNKNOWN_TOPIC_OR_PARTITION']);
  await json('acls --add --deny-principal User:* --deny-host 127.0.0.0/8 --topic near');
  expect(await ask()).toEqual(['TOPIC_AUTHORIZATION_FAILED']);
  await json('acls --remove --topic near --force');
});

it('enforces ACLs on every broker at once, after a failover, and after a restart of all', async () => {
  const close = (name: string, broker) =>
    send(CreateAclsApi, { creations: [creationOf('other', `All Topic ${name}`)] }, broker);
  async function expectClosed(brokers, closed: string[]) {
    const topics = ['open', ...closed].map((name) => ({ name }));
    for (const broker of brokers) {
      const response = await send(MetadataApi, { topics, allowAutoTopicCreation: false }, broker);
      expect(response.topics.flatMap(errorsIn)).toEqual([
        'UNKNOWN_TOPIC_OR_PARTITION',
        ...closed.map(() => 'TOPIC_AUTHORIZATION_FAILED'),
      ]);
    }
  }
  const { brokers } = cluster();
  const controller = await cluster().controller();
  const others = brokers.filter(({ id }) => id !== controller.id);
  await close('before', others[0]);
  await expectClosed(brokers, ['before']);
  expect(readFileSync(controller.logFile, 'utf8')).toMatch(
    /"principal":"User:ANONYMOUS".*"resource":"Topic:before".*Access denied/,
  );

  await controller.kill();
  await close('after', others[0]);
  await cluster().waitUntilHealthy();
  await expectClosed(others, ['before', 'after']);

  await Promise.all(others.map((broker) => broker.kill()));
  await Promise.all(brokers.map((broker) => broker.start()));
  await expectClosed(brokers, ['before', 'after']);
});
