import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { deferred } from '@odradek/platform';
import { findInstallation } from '../discovery/installation.ts';
import { type Backend, type HostOrder, LOOPBACK } from '../host/host-protocol.ts';
import { assertPortFree, waitUntilServing } from './server-port.ts';
import { CONFIG_FILE, JVM_FLAGS, LOG_FILE, writeZooConfig } from './zoo-config.ts';

const MAIN_CLASS = 'org.apache.zookeeper.server.quorum.QuorumPeerMain';

export function localBackend({ directory, port }: HostOrder): Backend {
  const ended = deferred<string>();
  let jvm: ChildProcess | undefined;
  return {
    ended: ended.promise,
    async start() {
      const installation = findInstallation();
      if ('missing' in installation) throw new Error(installation.missing);
      await assertPortFree(port);
      // Relative, since a properties file mangles backslashes and anything beyond Latin-1.
      writeZooConfig(directory, { dataDir: './data', clientPortAddress: LOOPBACK, clientPort: port });

      const logPath = join(directory, LOG_FILE);
      const log = openSync(logPath, 'w');
      const args = [...JVM_FLAGS, '-cp', installation.classpath, MAIN_CLASS, `./${CONFIG_FILE}`];
      jvm = spawn(installation.java, args, {
        cwd: directory,
        stdio: ['ignore', log, log],
        windowsHide: true,
      });
      closeSync(log);
      jvm.on('error', (error) => ended.resolve(error.message));
      jvm.on('exit', (code, signal) =>
        ended.resolve(`Java ended with ${String(code ?? signal)}: see ${logPath}`),
      );
      await waitUntilServing(port);
      return port;
    },
    async kill() {
      if (!jvm) return;
      jvm.kill('SIGKILL');
      await ended.promise;
    },
  };
}
