import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import type { GenericContainer } from 'testcontainers';
import { deferred } from '@odradek/platform';
import { findDockerHost } from '../discovery/docker-engine.ts';
import { whyNoTestcontainers } from '../discovery/testcontainers.ts';
import { type Backend, type HostOrder, LOOPBACK } from '../host/host-protocol.ts';
import { assertPortFree, waitUntilServing } from './server-port.ts';
import { CONFIG_FILE, JVM_FLAGS, LOG_FILE, writeZooConfig } from './zoo-config.ts';

const IMAGE = 'zookeeper:3.9';
const CONTAINER_PORT = 2181;
const MOUNT = '/odradek';

type Testcontainers = typeof import('testcontainers');

interface ContainerPlan {
  readonly directory: string;
  readonly port: number;
  readonly user: string;
  readonly onCreated: (containerId: string) => void;
}

function defineContainer(testcontainers: Testcontainers, plan: ContainerPlan): GenericContainer {
  class ZooKeeperContainer extends testcontainers.GenericContainer {
    // Testcontainers' own way to publish a port opens it on every interface.
    protected override beforeContainerCreated(): Promise<void> {
      const port = `${CONTAINER_PORT}/tcp`;
      this.createOpts.ExposedPorts = { [port]: {} };
      this.hostConfig.PortBindings = { [port]: [{ HostIp: LOOPBACK, HostPort: String(plan.port) }] };
      return Promise.resolve();
    }

    protected override containerCreated(containerId: string): Promise<void> {
      plan.onCreated(containerId);
      return Promise.resolve();
    }
  }
  // The image's entry point writes a configuration of its own, which only its own user may do.
  return new ZooKeeperContainer(IMAGE)
    .withEntrypoint(['zkServer.sh'])
    .withCommand(['start-foreground', `${MOUNT}/${CONFIG_FILE}`])
    .withEnvironment({ SERVER_JVMFLAGS: JVM_FLAGS.join(' '), JMXDISABLE: 'true' })
    .withUser(plan.user)
    .withBindMounts([{ source: plan.directory, target: MOUNT, mode: 'z' }])
    .withLabels({ 'odradek.zookeeper': plan.directory })
    .withLogConsumer((logs) => logs.pipe(createWriteStream(join(plan.directory, LOG_FILE))));
}

/** The user whose files in the mount belong to us. Under a rootless engine, that is root. */
function containerUser(engine: { SecurityOptions?: string[] }): string {
  const isRootless = engine.SecurityOptions?.some((option) => option.includes('rootless'));
  return isRootless ? '0:0' : `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`;
}

export function dockerBackend({ directory, port }: HostOrder): Backend {
  const ended = deferred<string>();
  let starting: Promise<unknown> | undefined;
  let removeContainer: (() => Promise<unknown>) | undefined;
  return {
    ended: ended.promise,
    async start() {
      const missing = whyNoTestcontainers();
      if (missing !== undefined) throw new Error(missing);
      const dockerHost = await findDockerHost();
      if (dockerHost === undefined) throw new Error('no Docker engine answers');
      // This process is the reaper. Ryuk would need another image, and a port on every interface.
      Object.assign(process.env, { DOCKER_HOST: dockerHost, TESTCONTAINERS_RYUK_DISABLED: 'true' });
      const testcontainers = await import('testcontainers');
      const client = await testcontainers.getContainerRuntimeClient();
      // Pulled first, so that `kill` never has to wait for a download.
      await client.image.pull(testcontainers.ImageName.fromString(IMAGE));

      const user = containerUser((await client.container.dockerode.info()) as object);
      await assertPortFree(port);
      writeZooConfig(directory, {
        dataDir: `${MOUNT}/data`,
        clientPortAddress: '0.0.0.0',
        clientPort: CONTAINER_PORT,
      });
      const onCreated = (containerId: string): void => {
        const container = client.container.getById(containerId);
        removeContainer = () => container.remove({ force: true, v: true });
        const onEnd = (): void => ended.resolve(`its container ended: see ${join(directory, LOG_FILE)}`);
        container.wait({ condition: 'next-exit' }).then(onEnd, onEnd);
      };
      starting = defineContainer(testcontainers, { directory, port, user, onCreated }).start();
      await starting;
      await waitUntilServing(port);
      return port;
    },
    async kill() {
      await Promise.allSettled([starting]);
      // It fails only if the container or the engine is already gone.
      await Promise.allSettled([removeContainer?.()]);
    },
  };
}
