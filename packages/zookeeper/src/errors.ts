/** The refusals that a server sends, with their numbers on the wire. */
export const SERVER_ERROR_CODES = {
  SYSTEM_ERROR: -1,
  RUNTIME_INCONSISTENCY: -2,
  MARSHALLING_ERROR: -5,
  UNIMPLEMENTED: -6,
  BAD_ARGUMENTS: -8,
  NO_NODE: -101,
  NO_AUTH: -102,
  BAD_VERSION: -103,
  NO_CHILDREN_FOR_EPHEMERALS: -108,
  NODE_EXISTS: -110,
  NOT_EMPTY: -111,
  SESSION_EXPIRED: -112,
  INVALID_ACL: -114,
  AUTH_FAILED: -115,
} as const;

export type ServerErrorCode = keyof typeof SERVER_ERROR_CODES;

/**
 * - OUTCOME_UNKNOWN: the connection broke with this write in flight, so it may have been applied.
 * - SESSION_EXPIRED and SESSION_CLOSED: the client is finished. A write in flight may have been applied.
 * - REQUEST_TOO_LARGE: nothing was sent.
 */
export type ZooKeeperErrorCode = ServerErrorCode | 'OUTCOME_UNKNOWN' | 'SESSION_CLOSED' | 'REQUEST_TOO_LARGE';

export class ZooKeeperError extends Error {
  override readonly name = 'ZooKeeperError';
  readonly code: ZooKeeperErrorCode;
  readonly path: string | undefined;
  /** Which operation of a multi was refused. None of them was applied. */
  readonly operationIndex: number | undefined;

  constructor(code: ZooKeeperErrorCode, path?: string, operationIndex?: number) {
    super(path === undefined ? `ZooKeeper: ${code}` : `ZooKeeper: ${code} at ${path}`);
    this.code = code;
    this.path = path;
    this.operationIndex = operationIndex;
  }
}

/** Whether `error` is a ZooKeeperError with one of these codes. */
export function hasErrorCode(error: unknown, ...codes: ZooKeeperErrorCode[]): boolean {
  return error instanceof ZooKeeperError && codes.includes(error.code);
}
