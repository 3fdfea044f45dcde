import { createHash } from 'node:crypto';
import { type Acl, type AclEntry, Permission } from '@odradek/zookeeper';

/** Whom a connection has authenticated as. Each is `user:hash`, the id of an entry of the digest scheme. */
export type Identities = readonly string[];

const isAnyone = ({ scheme, id }: AclEntry): boolean => scheme === 'world' && id === 'anyone';

/** `credentials` is `user:password`. */
export function digestIdentity(credentials: string): string {
  return `${credentials.split(':')[0] ?? ''}:${createHash('sha1').update(credentials).digest('base64')}`;
}

/** Whether the ACL grants any of `permissions`. */
export function permits(acl: Acl, identities: Identities, permissions: number): boolean {
  return acl.some(
    (entry) => (entry.permissions & permissions) !== 0 && (isAnyone(entry) || identities.includes(entry.id)),
  );
}

export function isValidAcl(acl: Acl): boolean {
  const isDigest = ({ scheme, id }: AclEntry): boolean => scheme === 'digest' && /^[^:]*:[^:]+$/.test(id);
  return acl.length > 0 && acl.every((entry) => isAnyone(entry) || isDigest(entry));
}

export function isOpenAcl(acl: Acl): boolean {
  return acl.length > 0 && acl.every((entry) => isAnyone(entry) && entry.permissions === Permission.ALL);
}

/** Drops repeats, and puts the sender in the place of `auth`. From an anonymous sender that stays, and is invalid. */
export function resolveAcl(acl: Acl, identities: Identities): Acl {
  const distinct = new Map(acl.map((entry) => [JSON.stringify(entry), entry]));
  return [...distinct.values()].flatMap((entry) =>
    entry.scheme === 'auth' && identities.length > 0
      ? identities.map((id) => ({ permissions: entry.permissions, scheme: 'digest', id }))
      : entry,
  );
}

/** A hash lets its reader guess the password at leisure, so only a znode's administrator sees it. */
export function visibleAcl(acl: Acl, identities: Identities): Acl {
  if (permits(acl, identities, Permission.ADMIN)) return acl;
  return acl.map((entry) => (isAnyone(entry) ? entry : { ...entry, id: entry.id.replace(/:.*/s, ':x') }));
}
