export const Permission = { READ: 1, WRITE: 2, CREATE: 4, DELETE: 8, ADMIN: 16, ALL: 31 } as const;

export interface AclEntry {
  readonly permissions: number;
  readonly scheme: string;
  readonly id: string;
}

/** Who may do what to one znode. Nothing is inherited, but creating and deleting are the parent's to allow. */
export type Acl = readonly AclEntry[];

const ANYONE = { scheme: 'world', id: 'anyone' };
/** The server replaces this with whoever the connection has authenticated as. */
const CREATOR: AclEntry = { permissions: Permission.ALL, scheme: 'auth', id: '' };

export const OPEN_ACL: Acl = [{ permissions: Permission.ALL, ...ANYONE }];
export const READ_ONLY_ACL: Acl = [CREATOR, { permissions: Permission.READ, ...ANYONE }];
export const PRIVATE_ACL: Acl = [CREATOR];

export function isWritableByAnyone(acl: Acl): boolean {
  return acl.some(({ scheme, permissions }) => scheme === ANYONE.scheme && permissions > Permission.READ);
}
