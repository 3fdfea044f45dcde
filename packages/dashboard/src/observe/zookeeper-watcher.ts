import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerInfo } from '@odradek/metadata';
import { nowMs, PLATFORM } from '@odradek/observer';
import { formatAddress, silentLogger, UserError } from '@odradek/platform';
import {
  type ControllerClaim,
  createNodeZooKeeperConnector,
  decodeBrokerRegistration,
  decodeControllerClaim,
  decodeLiveBrokers,
  hasErrorCode,
  isValidPath,
  mayHoldSecrets,
  parseConnectString,
  type RegisteredBroker,
  ZnodePath,
  ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';

const TIMEOUT_MS = 10_000;
const RECONNECT_DELAY_MS = 500;

/** What ZooKeeper said of the brokers at one time. */
export interface Membership {
  readonly atMs: number;
  readonly registrations: readonly RegisteredBroker[];
  readonly claim: ControllerClaim | undefined;
  readonly controllerEpoch: number | null;
  /** Those that the controller has handled. It stores this list after the partitions' new leaders. */
  readonly liveBrokers: readonly BrokerInfo[];
  readonly metadataVersion: number | null;
}

export interface ReadZnode {
  /** Null if it is a secret. */
  readonly data: Buffer | null;
  readonly stat: { readonly version: number; readonly ephemeralOwner: string };
  readonly children: readonly string[];
}

/** Follows three znodes, whatever the number of partitions, through any number of sessions. It never writes. */
export class ZooKeeperWatcher {
  readonly connectString: string;
  membership: Membership = {
    atMs: 0,
    registrations: [],
    claim: undefined,
    controllerEpoch: null,
    liveBrokers: [],
    metadataVersion: null,
  };
  readonly #chroot: string;
  readonly #onMembership: (membership: Membership) => void;
  #client: ZooKeeperClient | undefined;
  #lastRead = Promise.resolve();
  #isReadQueued = false;
  #isClosed = false;

  constructor(connectString: string, onMembership: (membership: Membership) => void) {
    this.connectString = connectString;
    this.#chroot = parseConnectString(connectString).chroot;
    this.#onMembership = onMembership;
  }

  get isConnected(): boolean {
    return this.#client?.isConnected ?? false;
  }

  async connect(): Promise<void> {
    // Given the chroot, the client would create it.
    const connectString = parseConnectString(this.connectString).servers.map(formatAddress).join(',');
    const client = await ZooKeeperClient.connect(
      { ...PLATFORM, logger: silentLogger },
      createNodeZooKeeperConnector(),
      { connectString, sessionTimeoutMs: TIMEOUT_MS, connectionTimeoutMs: TIMEOUT_MS / 2 },
    );
    if (this.#isClosed) return client.close();
    this.#client = client;
    const refresh = (): void => void this.refresh();
    client.watchChildren(this.#chroot + ZnodePath.brokerIds, refresh);
    client.watchData(this.#chroot + ZnodePath.controller, refresh);
    client.watchData(this.#chroot + ZnodePath.liveBrokers, refresh);
    client.onExpired(() => void this.keepConnecting());
    await this.refresh();
  }

  async keepConnecting(): Promise<void> {
    await this.#client?.close();
    this.#client = undefined;
    while (!this.#isClosed) {
      try {
        await this.connect();
        return;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        await delay(RECONNECT_DELAY_MS);
      }
    }
  }

  /** One read runs at a time, and one more waits. */
  refresh(): Promise<void> {
    if (this.#isReadQueued) return this.#lastRead;
    this.#isReadQueued = true;
    return (this.#lastRead = this.#lastRead.then(async () => {
      this.#isReadQueued = false;
      if (!this.#client) return;
      try {
        this.membership = await this.#readMembership(this.#client);
        if (!this.#isClosed) this.#onMembership(this.membership);
      } catch (error) {
        // The next session reads again.
        if (!(error instanceof ZooKeeperError)) throw error;
      }
    }));
  }

  async readZnode(path: string): Promise<ReadZnode | 'private' | null> {
    if (!isValidPath(path)) throw new UserError(`"${path}" is not a znode path, such as /brokers/ids.`);
    const client = this.#client;
    if (!client?.isConnected) throw new UserError('ZooKeeper cannot be reached.');
    const fullPath = path === '/' ? this.#chroot || '/' : this.#chroot + path;
    try {
      const [znode, children] = await Promise.all([client.getData(fullPath), client.getChildren(fullPath)]);
      if (!znode || !children) return null;
      // Without ACLs, ZooKeeper gives a secret to anyone who asks.
      const data = mayHoldSecrets(fullPath) && znode.data.length > 0 ? null : znode.data;
      return { data, stat: znode.stat, children };
    } catch (error) {
      // This session is anonymous.
      if (hasErrorCode(error, 'NO_AUTH')) return 'private';
      throw error;
    }
  }

  /** Undefined if ZooKeeper does not answer. `root` goes before each path. */
  async read<T>(use: (client: ZooKeeperClient, root: string) => Promise<T>): Promise<T | undefined> {
    try {
      return this.#client && (await use(this.#client, this.#chroot));
    } catch (error) {
      if (error instanceof ZooKeeperError) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#client?.close();
  }

  /** One round trip. Effects are read before their causes, so that none is ever seen without its cause. */
  async #readMembership(client: ZooKeeperClient): Promise<Membership> {
    const root = this.#chroot;
    const readBroker = async (id: number): Promise<RegisteredBroker[]> => {
      const znode = await client.getData(root + ZnodePath.broker(id));
      const broker = znode && decodeBrokerRegistration(id, znode);
      return broker ? [broker] : [];
    };
    const knownIds = this.membership.registrations.map(({ id }) => id);
    const [live, version, controller, epoch, known, names = []] = await Promise.all([
      client.getData(root + ZnodePath.liveBrokers),
      client.exists(root + ZnodePath.metadataVersion),
      client.getData(root + ZnodePath.controller),
      client.getData(root + ZnodePath.controllerEpoch),
      Promise.all(knownIds.map(readBroker)),
      client.getChildren(root + ZnodePath.brokerIds),
    ]);
    const atMs = nowMs();
    const newIds = names.map(Number).filter((id) => !knownIds.includes(id));
    const added = await Promise.all(newIds.map(readBroker));
    return {
      atMs,
      registrations: [...known, ...added].flat(),
      claim: controller && decodeControllerClaim(controller.data),
      controllerEpoch: epoch ? Number(epoch.data.toString()) : null,
      liveBrokers: (live && decodeLiveBrokers(live.data)) ?? [],
      metadataVersion: version?.version ?? null,
    };
  }
}
