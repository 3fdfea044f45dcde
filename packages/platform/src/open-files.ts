/** How a broker divides `ulimit -n`, so that no user of descriptors can starve another. */
export interface OpenFileShares {
  /** Segments and indexes that are kept open. */
  readonly pooledFiles: number;
  /** Files and directories with a read or a sync under way, which cannot be closed until it ends. */
  readonly busyFiles: number;
  readonly httpConnections: number;
  /** For each peer port: connections before the WebSocket upgrade, and those after it that have proved nothing. */
  readonly peerHandshakes: number;
  readonly unprovenPeers: number;
  readonly clientConnections: number;
}

/** Control and replication. */
const PEER_PORT_COUNT = 2;

export function shareOpenFiles(limit = Infinity): OpenFileShares {
  const share = (divisor: number, most: number): number =>
    Math.min(Math.max(Math.floor(limit / divisor), 1), most);
  const pooledFiles = share(8, 2048);
  const busyFiles = share(16, 8192);
  const httpConnections = share(32, 256);
  const peerHandshakes = share(64, 1024);
  const unprovenPeers = share(64, 512);
  // Node and its threads, listeners, and the connections to peers and ZooKeeper.
  const ownFiles = share(6, 512);
  const strangers = httpConnections + PEER_PORT_COUNT * (peerHandshakes + unprovenPeers);
  const clientConnections = limit - pooledFiles - busyFiles - strangers - ownFiles;
  return { pooledFiles, busyFiles, httpConnections, peerHandshakes, unprovenPeers, clientConnections };
}
