import { Option } from '@commander-js/extra-typings';
import { clientCommand } from '../common/define.ts';
import { integer } from '../common/usage.ts';

export const users = clientCommand('users', "List, set or delete users' SCRAM credentials", [
  '--list',
  '--set --user alice',
  '--set --user alice --mechanism SCRAM-SHA-512 --password-file alice.txt',
  '--delete --user alice',
])
  .option('--list', 'print the mechanisms of every user, or of --user')
  .option('--set', 'create a user, or change its password')
  .option('--delete', "delete a user's credentials")
  .option('--user <name>', 'without "User:"')
  .addOption(new Option('--mechanism <name>', 'default: both').choices(['SCRAM-SHA-256', 'SCRAM-SHA-512']))
  .option('--iterations <count>', 'of the password hash; default 4096', integer(4096, 16_384))
  .option('--password-file <file>', 'one line; default: a prompt, or standard input');

export type UsersOptions = ReturnType<typeof users.opts>;
