import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findInstallation } from '../../packages/cluster/src/zookeeper/index.ts';

const EXTENSIONS = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];

/** Where a program is on the PATH. */
export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) => EXTENSIONS.map((extension) => join(directory, name + extension)))
    .find((path) => existsSync(path));
}

function whyMissing(requirement: string): string | undefined {
  if (requirement === 'signals') return process.platform === 'win32' ? 'Windows has no signals' : undefined;
  if (requirement === 'linux') return process.platform === 'linux' ? undefined : 'this is not Linux';
  if (requirement === 'namespaces') {
    const { status } = spawnSync('unshare', '--map-root-user --net --mount ip link add type veth'.split(' '));
    return status === 0 ? undefined : 'unshare and ip cannot make a network in a user namespace';
  }
  if (requirement === 'zookeeper') {
    const installation = findInstallation();
    return 'missing' in installation ? installation.missing : undefined;
  }
  const programs = requirement === 'java' ? ['java', 'javac', 'mvn'] : [requirement];
  const missing = programs.find((program) => !findProgram(program));
  return missing && `${missing} is not on the PATH`;
}

/**
 * For `skipIf`: why the tests cannot run here, or undefined if they can. In CI nothing may be skipped.
 * A requirement is `java` (a JDK and Maven), `zookeeper` (an installed one), `signals`, `linux`, `namespaces`,
 * or a program.
 */
export function lacks(...requirements: string[]): string | undefined {
  const reasons = requirements.flatMap((requirement) => whyMissing(requirement) ?? []).join(', and ');
  if (!reasons) return undefined;
  if (process.env.CI) throw new Error(`CI must run every test, but ${reasons}.`);
  // A reporter hides what a file with only skipped tests sends to the console.
  process.stderr.write(`Skipping tests: ${reasons}.\n`);
  return reasons;
}
