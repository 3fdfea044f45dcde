export const OpCode = {
  error: -1,
  closeSession: -11,
  create: 1,
  delete: 2,
  exists: 3,
  getData: 4,
  setData: 5,
  getAcl: 6,
  getChildren: 8,
  sync: 9,
  ping: 11,
  getChildren2: 12,
  check: 13,
  multi: 14,
  create2: 15,
  auth: 100,
  setWatches: 101,
  getAllChildrenNumber: 104,
} as const;

/** The only ACL that this server takes, since it enforces none. */
export const OPEN_ACL = { permissions: 31, scheme: 'world', id: 'anyone' } as const;
