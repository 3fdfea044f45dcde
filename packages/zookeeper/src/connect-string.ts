import { type Address, parseAddress, UserError } from '@odradek/platform';
import { isValidPath } from './znode.ts';

const DEFAULT_PORT = 2181;

export interface Ensemble {
  readonly servers: readonly Address[];
  /** Empty, or a path that goes before every other. */
  readonly chroot: string;
}

/** Parses `host:port,[v6]:port,host/chroot`. */
export function parseConnectString(text: string): Ensemble {
  const invalid = (reason: string): UserError =>
    new UserError(`"${text}" is not a ZooKeeper address (host:port,host:port/chroot): ${reason}`);
  if (text.includes('://')) throw invalid('leave out the scheme');

  const slash = text.includes('/') ? text.indexOf('/') : text.length;
  const chroot = text.slice(slash).trim();
  if (chroot !== '' && !isValidPath(chroot)) throw invalid(`"${chroot}" is not a znode path`);
  if (/,[^/]*:\d+/.test(chroot)) throw invalid('give the chroot once, after the last server');

  const entries = text.slice(0, slash).split(',');
  const servers = entries
    .map((entry) => entry.trim())
    .filter((entry) => entry !== '')
    .map((entry) => {
      const server = parseAddress(entry) ?? parseAddress(`${entry}:${DEFAULT_PORT}`);
      if (!server?.host || server.port === 0) throw invalid(`"${entry}" is not a host and a port`);
      return server;
    });
  if (servers.length === 0) throw invalid('it names no server');
  return { servers, chroot: chroot === '/' ? '' : chroot };
}
