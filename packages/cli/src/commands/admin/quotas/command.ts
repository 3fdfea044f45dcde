import { clientCommand } from '../common/define.ts';
import { repeated } from '../common/usage.ts';

export const quotas = clientCommand(
  'quotas',
  'Show or change the quotas of users, client ids and addresses',
  [
    '--describe',
    '--alter --user alice --set producer_byte_rate=1048576',
    '--alter --default-user --client-id billing --set request_percentage=50',
    '--alter --ip 10.0.0.7 --delete connection_creation_rate',
  ],
)
  .option('--describe', 'print the quotas that are set: all, or those that name the given entity')
  .option('--alter', 'change the quotas of the given entity')
  .option('--user <name>', 'without "User:"')
  .option('--default-user', 'each user that has no quota of its own')
  .option('--client-id <id>', 'alone, or with a user')
  .option('--default-client-id', 'each client id that has no quota of its own')
  .option('--ip <address>', 'for connection_creation_rate')
  .option('--default-ip', 'each address that has no quota of its own')
  .option(
    '--set <quota=value>',
    'producer_byte_rate, consumer_byte_rate, request_percentage, controller_mutation_rate or connection_creation_rate (repeatable)',
    repeated,
  )
  .option('--delete <quota>', 'remove it (repeatable)', repeated);

export type QuotasOptions = ReturnType<typeof quotas.opts>;
