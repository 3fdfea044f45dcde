import { get, type RequestOptions } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';

const PING_DEADLINE_MS = 2000;
const LOOPBACK_NAMES = ['localhost', '127.0.0.1'];

/** Where Docker Engine, Docker Desktop, Colima, OrbStack, Rancher Desktop and rootless Docker listen. */
function usualHosts({ XDG_RUNTIME_DIR }: NodeJS.ProcessEnv): string[] {
  if (process.platform === 'win32') return ['npipe:////./pipe/docker_engine'];
  const inHome = ['.docker/run', '.docker/desktop', '.colima/default', '.orbstack/run', '.rd'];
  const directories = ['/var/run', ...inHome.map((path) => join(homedir(), path))];
  if (XDG_RUNTIME_DIR) directories.push(XDG_RUNTIME_DIR);
  return directories.map((directory) => `unix://${directory}/docker.sock`);
}

/** Undefined for an engine on another machine, whose loopback ports and files we could not share. */
function toTarget(dockerHost: string): RequestOptions | undefined {
  const socketPath = /^(?:unix|npipe):\/\/(.+)/.exec(dockerHost)?.[1];
  if (socketPath) return { socketPath };
  const [, host = '', port] = /^tcp:\/\/([^:]+):(\d{1,5})\/?$/.exec(dockerHost) ?? [];
  return LOOPBACK_NAMES.includes(host) && Number(port) <= 65535 ? { host, port } : undefined;
}

function answers(dockerHost: string): Promise<boolean> {
  const target = toTarget(dockerHost);
  if (!target) return Promise.resolve(false);
  return new Promise((resolve) => {
    const request = get(
      { ...target, path: '/_ping', agent: false, timeout: PING_DEADLINE_MS },
      (response) => {
        resolve(response.statusCode === 200);
        response.resume();
      },
    );
    request.on('timeout', () => request.destroy());
    request.on('error', () => resolve(false));
  });
}

/** The DOCKER_HOST of a local engine that answers. Asking testcontainers would mean loading it. */
export async function findDockerHost(environment = process.env): Promise<string | undefined> {
  for (const host of environment.DOCKER_HOST ? [environment.DOCKER_HOST] : usualHosts(environment)) {
    if (await answers(host)) return host;
  }
  return undefined;
}
