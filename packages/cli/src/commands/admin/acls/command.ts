import { clientCommand } from '../common/define.ts';
import { repeated } from '../common/usage.ts';

export const acls = clientCommand('acls', 'List, add or remove ACLs', [
  '--add --allow-principal User:alice --producer --topic orders',
  '--add --allow-principal User:bob --consumer --topic orders --group billing',
  '--add --deny-principal User:bob --operation Read --topic audit. --resource-pattern-type prefixed',
  '--list --topic orders --resource-pattern-type match',
  '--remove --allow-principal User:alice --producer --topic orders',
])
  .option('--list', 'print the ACLs of the resources given, or all')
  .option('--add', 'add ACLs')
  .option('--remove', 'remove the ACLs that --add would add with the same flags')
  .option('--topic <name>', "a topic, or '*' for all; may be repeated", repeated)
  .option('--group <id>', "a group, or '*' for all; may be repeated", repeated)
  .option('--transactional-id <id>', "a transactional id, or '*' for all; may be repeated", repeated)
  .option('--cluster', 'the cluster itself')
  .option(
    '--resource-pattern-type <type>',
    'literal (the default) or prefixed; to list or remove, also any or match',
  )
  .option('--principal <Type:name>', 'list only the ACLs that name it; may be repeated', repeated)
  .option('--allow-principal <Type:name>', 'who is allowed; may be repeated', repeated)
  .option('--deny-principal <Type:name>', 'who is denied; may be repeated', repeated)
  .option(
    '--allow-host <address[/bits]>',
    'from where they are allowed (default: anywhere); may be repeated',
    repeated,
  )
  .option(
    '--deny-host <address[/bits]>',
    'from where they are denied (default: anywhere); may be repeated',
    repeated,
  )
  .option('--operation <name>', 'such as Read or DescribeConfigs (default: All); may be repeated', repeated)
  .option('--producer', 'Write, Describe and Create on topics; Write and Describe on transactional ids')
  .option('--consumer', 'Read and Describe on topics; Read on groups')
  .option('--idempotent', 'with --producer, also IdempotentWrite on the cluster')
  .option('--force', 'with --remove and no principal, remove every ACL of the resources');

export type AclsOptions = ReturnType<typeof acls.opts>;
