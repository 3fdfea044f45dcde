/** What the adapter uses of version 1.1.3, private parts included: hence the pinned version. */
declare module 'node-zookeeper-client' {
  import type { Socket, TcpNetConnectOpts } from 'node:net';

  export interface LibraryStat {
    czxid: Buffer;
    mzxid: Buffer;
    version: number;
    ephemeralOwner: Buffer;
    numChildren: number;
  }

  export interface LibraryAcl {
    permission: number;
    id: { scheme: string; id: string };
  }

  export interface LibraryResult {
    path?: string;
    stat?: LibraryStat;
    err?: number;
  }

  export type Callback<Results extends unknown[]> = (
    error: { code: number } | null | undefined,
    ...results: Partial<Results>
  ) => void;

  export interface Transaction {
    ops: { version?: number }[];
    create(path: string, data: Buffer, acl: LibraryAcl[], mode: number): void;
    setData(path: string, data: Buffer): void;
    remove(path: string): void;
    check(path: string): void;
    commit(callback: Callback<[LibraryResult[]]>): void;
  }

  export interface ConnectionManager {
    socket?: Socket;
    credentials: unknown[];
    xid: number;
    zxid: Buffer;
    pendingBuffer: Buffer | null;
    connectTimeoutHandler?: NodeJS.Timeout;
    watcherManager: { emit(event: { type: number; path: string }): void };
    findNextServer(dial: (server: TcpNetConnectOpts) => void): void;
    onSocketData(chunk: Buffer): void;
  }

  type Watcher = (() => void) | undefined;

  export interface Client {
    connectionManager: ConnectionManager;
    on(event: 'connected' | 'expired', listener: () => void): void;
    connect(): void;
    close(): void;
    addAuthInfo(scheme: string, auth: Buffer): void;
    getSessionId(): Buffer;
    getSessionTimeout(): number;
    exists(path: string, watcher: Watcher, callback: Callback<[LibraryStat | null]>): void;
    getData(path: string, callback: Callback<[Buffer, LibraryStat]>): void;
    getChildren(path: string, watcher: Watcher, callback: Callback<[string[]]>): void;
    getACL(path: string, callback: Callback<[LibraryAcl[]]>): void;
    setACL(path: string, acl: LibraryAcl[], callback: Callback<[LibraryStat]>): void;
    transaction(): Transaction;
  }

  const library: {
    ACL: {
      new (permission: number, id: LibraryAcl['id']): LibraryAcl;
      fromRecord(record: { perms: number; id: LibraryAcl['id'] }): LibraryAcl;
    };
    Id: new (scheme: string, id: string) => LibraryAcl['id'];
    createClient(connectString: string, options: { sessionTimeout: number; retries: number }): Client;
  };
  export default library;
}
