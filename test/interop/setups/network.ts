// Runs a compose file as it is, without Docker: its ports, names and paths are in namespaces of our own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { type Service, type Setup, SETUPS_DIRECTORY } from '../../support/setups.ts';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const PROJECT = here('../../..');
const SUBNET = '10.77.0';
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
const SYSTEM = ['/usr', '/bin', '/lib', '/lib64', '/dev', '/proc'].filter((path) => existsSync(path));

export const ODRADEK = [process.execPath, join(PROJECT, 'dist/cli.js')];
const BROKER = ['broker', '/etc/odradek/server.properties', '--env'];
/** A KRaft controller is the embedded ZooKeeper, on its listener. */
const ZOOKEEPER = [
  'broker',
  ...[
    'process.roles=controller',
    'node.id=1',
    'controller.quorum.voters=1@zookeeper:2181',
    'controller.listener.names=CONTROLLER',
    'listeners=CONTROLLER://:2181',
  ].flatMap((setting) => ['--override', setting]),
];

export async function startSetup(setup: Setup) {
  const directory = makeTemporaryDirectory();
  const services = Object.entries(setup.services).map(([name, service], index) => ({
    ...service,
    name,
    address: `${SUBNET}.${index + 2}`,
    hostname: service.hostname ?? `c0ffee00000${index}`,
  }));
  const hosts = join(directory, 'hosts');
  const names = services.map(({ address, hostname, name }) => `${address} ${hostname} ${name}\n`);
  writeFileSync(hosts, `127.0.0.1 localhost\n${SUBNET}.1 host.docker.internal\n${names.join('')}`);

  // Any address in the file is that of its author's Docker host.
  const hostAddresses = new Set(JSON.stringify(setup).match(/\b(?:10|172|192)(?:\.\d{1,3}){3}\b/g));
  const links = [
    'link set dev lo up',
    'link add name bridge0 up type bridge',
    `address add ${SUBNET}.1/24 dev bridge0`,
    ...Array.from(hostAddresses, (address) => `address add ${address}/32 dev lo`),
  ];
  const published = services.flatMap(({ ports = [], address }) =>
    ports.map((port) => port.replace(':', `:${address}:`)),
  );
  const prepare = 'echo "$1" | ip -batch - && mount --bind "$2" /etc/hosts && shift 2 && exec "$@"';
  const publish = [process.execPath, here('docker-host.js'), ...published];
  const host = spawn(
    'unshare',
    ['--map-root-user', '--net', '--mount', 'sh', '-c', prepare, 'sh', links.join('\n'), hosts, ...publish],
    { env: { PATH }, stdio: ['pipe', 'pipe', 'inherit'] },
  );
  const hostEnd = once(host, 'close');
  await Promise.race([once(host.stdout, 'data'), hostEnd]);
  if (host.exitCode !== null) throw new Error('The namespaces could not be made');
  const onHost = ['--target', String(host.pid), '--user', '--preserve-credentials', '--net'];

  const containers = services.map((service) => {
    const root = join(directory, service.name);
    mkdirSync(root);
    const mounts = [
      ...[...SYSTEM, dirname(process.execPath), PROJECT].flatMap((path) => [path, path]),
      ...[hosts, '/etc/hosts', join(PROJECT, 'docker/server.properties'), BROKER[1]],
      ...volumesOf(service),
    ];
    const isZooKeeper = service.image.startsWith('zookeeper');
    const command = [...ODRADEK, ...(isZooKeeper ? ZOOKEEPER : BROKER)];
    const unshare = ['unshare', '--net', '--mount', '--uts', 'sh', here('container.sh')];
    const place = [String(host.pid), service.address, service.hostname, root];
    const env = { PATH, ...service.environment } as NodeJS.ProcessEnv;
    const program = startProgram('nsenter', [...onHost, ...unshare, ...place, ...mounts, '--', ...command], {
      env,
    });
    const logsOnVolumes = () =>
      (service.volumes ?? [])
        .filter((volume) => !volume.startsWith('.'))
        .map((volume) => readdirSync(`/proc/${program.child.pid}/root${volume.split(':')[1]}`).length > 0);
    return { ...program, name: service.name, logsOnVolumes };
  });

  return {
    containers,
    /** On the Docker host, which here also knows the services' names. */
    run: (command: readonly string[], input?: string) =>
      runProgram('nsenter', [...onHost, '--mount', `--wd=${SETUPS_DIRECTORY}`, ...command], { input }),
    async stop() {
      for (const child of [host, ...containers.map((container) => container.child)]) child.kill('SIGKILL');
      await Promise.all([hostEnd, ...containers.map(({ exitCode }) => exitCode)]);
      rmSync(directory, { recursive: true });
    },
  };
}

function volumesOf({ volumes = [] }: Service): string[] {
  return volumes.flatMap((volume) => {
    const [source, target] = volume.split(':');
    return [source.startsWith('.') ? resolve(SETUPS_DIRECTORY, source) : '-', target];
  });
}
