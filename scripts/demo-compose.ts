// The failover demo, against the cluster of docker-compose.yml: npx tsx scripts/demo-compose.ts
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { KafkaClient, throwIfError } from '@odradek/client';
import { FailoverObserver } from '@odradek/dashboard';
import { nodeClock, nodeNetwork, nodeRandom, UserError } from '@odradek/platform';
import { DeleteTopicsApi } from '@odradek/protocol';
import { program } from 'commander';
import { ADMIN_TIMEOUT_MS, partitionsOf } from '../packages/cli/src/commands/admin/common/cluster.ts';
import { killController } from '../packages/cli/src/commands/demo/demos/failover.ts';
import { until } from '../packages/cli/src/commands/demo/observe.ts';
import { perform, type Show } from '../packages/cli/src/commands/demo/show.ts';
import { sideBySide } from '../packages/cli/src/commands/demo/side-by-side.ts';
import { Stage } from '../packages/cli/src/commands/demo/stage.ts';

// What docker-compose.yml publishes.
const BROKER_IDS = [1, 2, 3];
const CONNECT_STRING = 'localhost:2181';
const bootstrapServers = BROKER_IDS.map((id) => `localhost:${9091 + id}`);
const httpAddressOf = (id: number): string => `localhost:${9403 + id}`;
const serviceOf = (id: number): string => `kafka${id}`;

const { projectName } = program
  .name('npx tsx scripts/demo-compose.ts')
  .description('Kills the controller of the running compose cluster under load, and starts it again.')
  .option('--project-name <name>', "Compose's project, if it is not the default")
  .parse()
  .opts<{ projectName?: string }>();

async function compose(...args: string[]): Promise<string> {
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const project = projectName === undefined ? [] : ['--project-name', projectName];
  return (await promisify(execFile)('docker', ['compose', ...project, ...args], { cwd })).stdout;
}

/** Something else may be listening on those ports, and must be left alone. */
async function requireRunningCluster(): Promise<void> {
  const running = (await compose('ps', '--services', '--status', 'running')).split(/\s+/);
  const missing = ['zookeeper', ...BROKER_IDS.map(serviceOf)].filter((name) => !running.includes(name));
  if (missing.length > 0)
    throw new UserError(`Not running: ${missing.join(', ')}. Run "docker compose up --build --wait" first.`);
}

/** Leaves the cluster as it was found. */
async function restore(topic: string, killed: Promise<string> | undefined): Promise<void> {
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers },
  );
  try {
    if (killed) await compose('start', await killed);
    await until('the replicas to be in sync', async () => {
      const partitions = await client.retry(() => partitionsOf(client, [topic]));
      return partitions.every(({ isr, replicas }) => isr.length === replicas.length);
    });
    const request = { topics: [{ name: topic }], topicNames: [topic], timeoutMs: ADMIN_TIMEOUT_MS };
    throwIfError((await client.sendToAny(DeleteTopicsApi, request)).responses[0], `Deleting ${topic}`);
  } finally {
    client.close();
  }
}

async function play(show: Show): Promise<void> {
  await requireRunningCluster();
  show.say("docker compose kill of the controller's container, under acks=all writes.", '');
  const topic = `odradek-demo-${Date.now()}`;
  let killed: Promise<string> | undefined;
  await show.use(() => ({ close: () => restore(topic, killed) }));
  const stage = await Stage.open(show, {
    bootstrapServers,
    connectString: CONNECT_STRING,
    topic,
    partitions: 6,
  });
  const observer = await show.use(() => FailoverObserver.start(CONNECT_STRING, { httpAddressOf }));
  const column = await killController(show, stage, observer, async (id) => {
    const killing = compose('kill', serviceOf(id));
    // Ctrl+C may end the command after the container has died.
    killed = Promise.allSettled([killing]).then(() => serviceOf(id));
    await killing;
  });
  show.say('', ...sideBySide(new Map([['compose', column]])));
  await show.cleanUp();
  show.say('', "The broker runs again, and the demo's topic is deleted.");
}

await perform(play);
