import { Option } from '@commander-js/extra-typings';
import { clientCommand } from '../common/define.ts';
import { repeated } from '../common/usage.ts';

export const configs = clientCommand(
  'configs',
  'Show or change the configs of topics, groups and running brokers',
  [
    '--describe --topic orders --all',
    "--alter --topic orders --add-config 'retention.ms=60000,cleanup.policy=[compact,delete]'",
    '--alter --entity-type brokers --entity-name 1 --add-config num.replica.fetchers=4',
    '--alter --group billing --add-config consumer.session.timeout.ms=50000',
    '--alter --broker-defaults --delete-config min.insync.replicas',
  ],
)
  .option('--describe', 'print the configs that are set on the entity')
  .option('--alter', 'apply all the changes given, or none')
  .option('--topic <name>', 'the entity is this topic')
  .option('--group <id>', 'the entity is this group, which need not exist yet')
  .option('--broker <id>', 'the entity is this broker')
  .option('--broker-defaults', 'the entity is the default for all brokers')
  .addOption(
    new Option('--entity-type <type>', 'alone, it describes each of the type').choices([
      'topics',
      'groups',
      'brokers',
    ]),
  )
  .option('--entity-name <name>', "a topic's name, or a group's or a broker's id")
  .option('--entity-default', 'the default for all brokers')
  .option('--all', 'describe inherited configs too')
  .option('--add-config <k=v,k2=[a,b]>', 'configs to set; may be repeated', repeated)
  .option('--add-config-file <file>', 'a .properties file of configs to set')
  .option('--delete-config <k,k2>', 'configs to remove; may be repeated', repeated);

export type ConfigsOptions = ReturnType<typeof configs.opts>;
