import { Command, type CommandUnknownOpts, type OptionValues } from '@commander-js/extra-typings';
import manifest from '../../../../package.json' with { type: 'json' };

export type ConnectionFlags = { bootstrapServer?: string; commandConfig?: string };

/** Flags of an admin command that Kafka's script lacks, or that `defineScript` declares for all. */
const NOT_INHERITED = ['json', 'name', 'bootstrapServer', 'commandConfig'];

export function bareScript(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .version(`Odradek ${manifest.version}`, '--version')
    .exitOverride();
}

/** A script that works through a client. It has the flags of `base`, which were modelled on Kafka's. */
export function defineScript<Options extends OptionValues = ConnectionFlags>(
  name: string,
  description: string,
  base?: Command<[], Options>,
  omitted: readonly string[] = [],
): Command<[], Options & ConnectionFlags> {
  // Kafka's parser ignores stray words, and files in use have them, as in "--cluster kafka-cluster".
  const script: CommandUnknownOpts = bareScript(name, description)
    .allowExcessArguments()
    .option('-b, --bootstrap-server <host:port[,...]>', 'default: localhost:9092')
    .option('--command-config <file>', "a Kafka client's properties, for TLS and SASL");
  for (const option of base?.options ?? [])
    if (![...NOT_INHERITED, ...omitted].includes(option.attributeName())) script.addOption(option);
  return script as Command<[], Options & ConnectionFlags>;
}

export const ZOOKEEPER_FLAG = [
  '--zookeeper <host:port[/chroot]>',
  'find the brokers there, as Kafka 2 did',
] as const;
