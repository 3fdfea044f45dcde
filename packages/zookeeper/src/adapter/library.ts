import type Library from 'node-zookeeper-client';
import { load } from '@odradek/platform';

let library: typeof Library | undefined;

/** Loaded by the first session, so that a broker's main thread, which opens none, never pays for it. */
export function zooKeeperLibrary(): typeof Library {
  if (library) return library;
  library = load('node-zookeeper-client') as typeof Library;
  // The library's own throws, inside its parser, at an entry that permits nothing.
  library.ACL.fromRecord = ({ perms, id: { scheme, id } }) => ({ permission: perms, id: { scheme, id } });
  return library;
}
