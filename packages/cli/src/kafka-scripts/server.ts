// The scripts with which a container's own command formats a node and starts it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option } from '@commander-js/extra-typings';
import { LOG_LEVELS, nodeRandom, randomUuid, UserError } from '@odradek/platform';
import { repeated, UsageError } from '../commands/admin/common/usage.ts';
import { readSetup, runBroker } from '../commands/run-broker.ts';
import { formatNode } from '../node/bootstrap-file.ts';
import { bareScript } from './define.ts';
import { print } from './output.ts';

const IMAGE_DEFAULTS = '/etc/odradek/server.properties';
/** Where other images keep the files that they ship, or write from variables. */
const IMAGE_FILE = /^\/(?:etc\/kafka|opt\/(?:bitnami\/)?kafka\/config)\//;

/** A user's own file takes no variables, as in Kafka. An image's file is stood in for by our defaults and the variables. */
function sourceOf(path: string): { file: string; env: boolean } {
  const isImages = path === '' || (IMAGE_FILE.test(resolve(path)) && !existsSync(path));
  return isImages ? { file: IMAGE_DEFAULTS, env: true } : { file: path, env: false };
}

export const kafkaServerStart = bareScript('kafka-server-start', 'Run one broker in the foreground')
  .argument('<file>', "a server.properties with Kafka's keys")
  .option('--override <key=value>', 'set a property; may be repeated', repeated)
  .addOption(
    new Option('--log-level <level>', 'of the log')
      .choices(LOG_LEVELS)
      .default('info')
      .env('ODRADEK_LOG_LEVEL'),
  )
  .action((path, { override = [], logLevel }) => {
    const { file, env } = sourceOf(path);
    // The image's health check asks there.
    const http = env
      ? []
      : [
          `http.listener=${process.env.KAFKA_HTTP_LISTENER ?? readSetup(file, {}).properties['http.listener'] ?? '0.0.0.0:9404'}`,
        ];
    return runBroker(file, { env, readsJaasFile: true, logLevel, override: [...http, ...override] });
  });

export const kafkaStorage = bareScript('kafka-storage', "Prepare a node's first start");

kafkaStorage
  .command('random-uuid')
  .description('Print an id for a new cluster')
  .action(() => print([randomUuid(nodeRandom)]));

kafkaStorage
  .command('format')
  .description("Leave the cluster's id and first users in the log directory")
  .requiredOption('-c, --config <file>', "the node's properties")
  .requiredOption('-t, --cluster-id <id>', 'of the new cluster')
  .option(
    '-S, --add-scram <SCRAM-SHA-256=[name=NAME,password=PASSWORD]>',
    'a user; may be repeated',
    repeated,
  )
  .option('-g, --ignore-formatted', 'succeed, and change nothing, if the directory is in use')
  .option('-s, --standalone', 'has no effect')
  .option('-N, --no-initial-controllers', 'has no effect')
  .option('-I, --initial-controllers <list>', 'has no effect')
  .option('-r, --release-version <version>', 'has no effect')
  .action(async ({ config, clusterId, addScram = [], ignoreFormatted }) => {
    if (!/^[\w-]+$/.test(clusterId))
      throw new UsageError(`"${clusterId}" is not a cluster's id: take one from random-uuid`);
    const { file, env } = sourceOf(config);
    const { directory, isNew } = formatNode(
      readSetup(file, { env }).properties,
      clusterId,
      new Map(addScram.map(parseUser)),
    );
    if (!isNew && !ignoreFormatted)
      throw new UserError(
        `Log directory ${directory} is already formatted. Use --ignore-formatted to ignore this directory`,
      );
    await print([
      isNew
        ? `Formatting metadata directory ${directory}.`
        : 'All of the log directories are already formatted.',
    ]);
  });

/** A value may be in quotes, and then hold commas. */
function parseUser(text: string): [name: string, password: string] {
  const list = /^SCRAM-SHA-(?:256|512)=\[(.*)\]$/.exec(text.trim())?.[1] ?? '';
  const fields = new Map(
    Array.from(list.matchAll(/(\w+)=(?:"([^"]*)"|([^,]*))/g), ([, key, quoted, plain]) => [
      key,
      quoted ?? plain,
    ]),
  );
  const [name, password] = [fields.get('name'), fields.get('password')];
  if (!name || !password)
    throw new UsageError(
      '--add-scram takes SCRAM-SHA-256=[name=NAME,password=PASSWORD], or the same with 512',
    );
  return [name, password];
}
