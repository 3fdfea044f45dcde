import { groupBy } from '@odradek/client';
import { acls } from '../commands/admin/acls/command.ts';
import { type Acl, manageAcls } from '../commands/admin/acls/run.ts';
import { withCluster } from './connect.ts';
import { defineScript } from './define.ts';
import { type Line, print } from './output.ts';

export const kafkaAcls = defineScript('kafka-acls', acls.description(), acls).action((options) =>
  withCluster(options, (client) =>
    manageAcls(
      client,
      { ...options, force: options.list ? undefined : options.force },
      async (found, action) => {
        if (action === 'add') await print(format('Adding', found));
        if (action !== 'list') return;
        const principals = options.principal?.map((principal) => `ACLs for principal \`${principal}\``) ?? [];
        await print([...principals, ...format('Current', found)]);
      },
    ),
  ),
);

/** As Java prints a constant: DescribeConfigs is DESCRIBE_CONFIGS. */
const constant = (name = 'Unknown'): string => name.replaceAll(/(?<=.)[A-Z]/g, '_$&').toUpperCase();

function format(verb: string, found: readonly Acl[]): Line[] {
  const byResource = groupBy(
    found,
    (acl) =>
      `resourceType=${constant(acl.resourceType)}, name=${acl.resourceName ?? ''}, patternType=${constant(acl.patternType)}`,
  );
  return [...byResource].flatMap(([resource, entries]) => [
    `${verb} ACLs for resource \`ResourcePattern(${resource})\`:`,
    ...entries.map(({ principal = '', host = '', operation, permissionType }, index) => [
      verb === 'Adding' && index === 0 ? ' ' : '',
      `(principal=${principal}, host=${host}, operation=${constant(operation)}, permissionType=${constant(permissionType)})`,
    ]),
    '',
  ]);
}
