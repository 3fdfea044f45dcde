import { Command, type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { flagName, UsageError } from './usage.ts';

/** For the commands that retry. By then a silent broker has lost its session, and its partitions have new leaders. */
export const STREAMING_TIMEOUT_MS = 8000;

/** Each example is what follows the command's name, or a whole line if it names `odradek`. */
export function defineCommand(name: string, description: string, examples: readonly string[]): Command {
  const lines = examples.map((example) =>
    `  ${example.includes('odradek ') ? example : `odradek ${name} ${example}`}`.trimEnd(),
  );
  return new Command(name)
    .description(description)
    .addHelpText('after', `\nExamples:\n${lines.join('\n')}`)
    .exitOverride();
}

export const nameOption = new Option(
  '--name <name>',
  'which local cluster (default: that of ODRADEK_ADDRESS, or else the one from "up")',
);

/** A hook. --name overrules the variables that choose another cluster, and contradicts their flags. */
export function preferName(command: CommandUnknownOpts): void {
  if (command.getOptionValue('name') === undefined) return;
  for (const key of ['bootstrapServer', 'zookeeper', 'commandConfig']) {
    const source = command.getOptionValueSource(key);
    if (source === 'env') command.setOptionValue(key, undefined);
    else if (source === 'cli' && key !== 'commandConfig')
      throw new UsageError(`--name cannot be used with ${flagName(key)}`);
  }
}

export const zookeeperOption = new Option(
  '-z, --zookeeper <host:port[/chroot]>',
  'default: that of the cluster from "up", or else localhost:2181',
).env('ODRADEK_ZOOKEEPER');

export function commandConfigOption(description: string): Option<'--command-config <file>'> {
  return new Option('--command-config <file>', description).env('ODRADEK_COMMAND_CONFIG');
}

export type ClientOptions = { name?: string; bootstrapServer?: string; commandConfig?: string; json?: true };

/** A command that works through a client of the cluster at --bootstrap-server. */
export function clientCommand(...definition: Parameters<typeof defineCommand>): Command<[], ClientOptions> {
  return defineCommand(...definition)
    .option('--json', 'print JSON')
    .addOption(
      new Option(
        '-b, --bootstrap-server <host:port[,...]>',
        'default: the cluster from "up", or else localhost:9092',
      ).env('ODRADEK_BOOTSTRAP_SERVER'),
    )
    .addOption(nameOption)
    .hook('preAction', preferName)
    .addOption(commandConfigOption("a Kafka client's properties, for TLS and SASL"));
}
