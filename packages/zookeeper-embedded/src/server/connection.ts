import { type Clock, type Socket, type Timer, toError } from '@odradek/platform';
import { MAX_REQUEST_BYTES, NO_OWNER, Permission, ZooKeeperError } from '@odradek/zookeeper';
import { permits } from '../store/access-control.ts';
import type { TreeEvent, Watcher } from '../store/watch-table.ts';
import type { Session, ZnodeStore } from '../store/znode-store.ts';
import { JuteReader, JuteWriter, MalformedPacketError } from './jute.ts';
import { OpCode } from './op-codes.ts';
import { wireCodeOf } from './request-context.ts';
import { serveRequest } from './requests.ts';

const HANDSHAKE_DEADLINE_MS = 10_000;
const MIN_SESSION_TIMEOUT_MS = 200;
const MAX_SESSION_TIMEOUT_MS = 600_000;
/** Replies are sent together, up to about this much at a time. */
const FLUSH_BYTES = 64 * 1024;
const LENGTH_BYTES = 4;

const NOTIFICATION_XID = -1;
const STATE_CONNECTED = 3;
const EVENT_CODES = { created: 1, deleted: 2, dataChanged: 3, childrenChanged: 4 } as const;
const EXPIRED: Session = { id: NO_OWNER, password: '00'.repeat(16), timeoutMs: 0 };

export interface ConnectionOwner {
  readonly clock: Clock;
  readonly store: ZnodeStore;
  /** The last change that is safe on disk. */
  storedZxid(): number;
  /** A session has one connection at a time. */
  disconnectSession(sessionId: string): void;
  onClosed(connection: Connection): void;
  onFailure(error: Error): void;
}

/** It may tell of any change up to `zxid`, so it waits until that one is stored. */
interface Output {
  readonly zxid: number;
  readonly bytes: Buffer;
}

export class Connection {
  sessionId: string | undefined;

  readonly #socket: Socket;
  readonly #owner: ConnectionOwner;
  readonly #handshakeTimer: Timer;
  readonly #watcher: Watcher = (event) => this.#notify(event);
  readonly #identities: string[] = [];
  #input: Buffer = Buffer.alloc(0);
  readonly #output: Output[] = [];
  #outputBytes = 0;
  #state: 'serving' | 'finishing' | 'closed' = 'serving';
  #isCongested = false;
  #isPaused = false;

  constructor(socket: Socket, owner: ConnectionOwner) {
    this.#socket = socket;
    this.#owner = owner;
    this.#handshakeTimer = owner.clock.schedule(HANDSHAKE_DEADLINE_MS, () => this.destroy());
    socket.start({
      onData: (data) => {
        this.#input = this.#input.length === 0 ? data : Buffer.concat([this.#input, data]);
        this.#serveInput();
      },
      onDrain: () => {
        this.#isCongested = false;
        this.#serveInput();
      },
      onClose: () => {
        this.#detach();
        owner.onClosed(this);
      },
    });
  }

  /** More changes are safe on disk. */
  onStored(): void {
    if (this.#output.length === 0) return;
    this.#flush();
    this.#serveInput();
  }

  destroy(): void {
    this.#detach();
    this.#socket.destroy();
  }

  #detach(): void {
    this.#state = 'closed';
    this.#handshakeTimer.cancel();
    this.#owner.store.watches.removeAll(this.#watcher);
  }

  /** Closes once all the output has left. */
  #finish(): void {
    if (this.#state === 'closed') return;
    this.#state = 'finishing';
    this.#owner.store.watches.removeAll(this.#watcher);
    this.#flush();
  }

  get #takesRequests(): boolean {
    return this.#state === 'serving' && !this.#isCongested && this.#outputBytes < FLUSH_BYTES;
  }

  #serveInput(): void {
    try {
      for (let packet = this.#takePacket(); packet; packet = this.#takePacket()) {
        if (this.sessionId === undefined) this.#serveHandshake(packet);
        else this.#servePacket(packet, this.sessionId);
        if (this.#outputBytes >= FLUSH_BYTES) this.#flush();
      }
      this.#flush();
      this.#pace();
    } catch (error) {
      if (error instanceof MalformedPacketError) this.#finish();
      else this.#owner.onFailure(toError(error));
    }
  }

  #takePacket(): JuteReader | undefined {
    const input = this.#input;
    if (!this.#takesRequests || input.length < LENGTH_BYTES) return undefined;
    const length = input.readUInt32BE();
    if (length > MAX_REQUEST_BYTES) {
      if (this.sessionId === undefined) this.#serveCommand(input.toString('latin1', 0, LENGTH_BYTES));
      this.#finish();
      return undefined;
    }
    if (input.length < LENGTH_BYTES + length) return undefined;
    this.#input = input.subarray(LENGTH_BYTES + length);
    return new JuteReader(input.subarray(LENGTH_BYTES, LENGTH_BYTES + length));
  }

  /** Health checks send a four-letter word in place of a length. */
  #serveCommand(word: string): void {
    const { zxid, tree } = this.#owner.store;
    if (word === 'ruok') this.#enqueue(Buffer.from('imok'));
    if (word !== 'srvr') return;
    const status = `Zxid: 0x${zxid.toString(16)}\nMode: standalone\nNode count: ${tree.size}\n`;
    this.#enqueue(Buffer.from(`Zookeeper version: Odradek embedded\n${status}`));
  }

  #serveHandshake(packet: JuteReader): void {
    const { store } = this.#owner;
    const [protocolVersion, seenZxid, timeoutMs] = [packet.int(), packet.long(), packet.int()];
    const [sessionId, password] = [packet.sessionId(), packet.buffer()?.toString('hex')];
    let session: Session;
    if (sessionId === NO_OWNER) {
      session = store.openSession(
        Math.min(Math.max(timeoutMs, MIN_SESSION_TIMEOUT_MS), MAX_SESSION_TIMEOUT_MS),
      );
    } else {
      const known = store.session(sessionId);
      // A client that has seen more than we hold must start afresh.
      session = known && known.password === password && seenZxid <= store.zxid ? known : EXPIRED;
    }

    const reply = new JuteWriter().int(protocolVersion).int(session.timeoutMs).long(session.id);
    reply.buffer(Buffer.from(session.password, 'hex'));
    // A client that asks about read-only mode expects to be told.
    if (packet.hasMore) reply.boolean(false);
    this.#send(reply);
    if (session === EXPIRED) {
      this.#finish();
      return;
    }

    this.#handshakeTimer.cancel();
    this.#owner.disconnectSession(session.id);
    this.sessionId = session.id;
    store.touchSession(session.id);
  }

  #servePacket(request: JuteReader, sessionId: string): void {
    const { store } = this.#owner;
    const [xid, opCode] = [request.int(), request.int()];
    const header = (errorCode: number): JuteWriter =>
      new JuteWriter().int(xid).long(store.zxid).int(errorCode);
    if (opCode === OpCode.closeSession) {
      store.watches.removeAll(this.#watcher);
      store.closeSession(sessionId);
      this.#send(header(0));
      this.#finish();
      return;
    }
    store.touchSession(sessionId);
    try {
      const reply = new JuteWriter();
      serveRequest(opCode, {
        store,
        sessionId,
        identities: this.#identities,
        watcher: this.#watcher,
        request,
        reply,
      });
      this.#send(header(0), reply);
    } catch (error) {
      if (!(error instanceof ZooKeeperError)) throw error;
      this.#send(header(wireCodeOf(error)));
      if (error.code === 'AUTH_FAILED') this.#finish();
    }
  }

  /** It leaves once the change that it tells of is stored. */
  #notify({ type, path, acl }: TreeEvent): void {
    if (acl && !permits(acl, this.#identities, Permission.READ)) return;
    const header = new JuteWriter().int(NOTIFICATION_XID).long(-1).int(0);
    this.#send(header.int(EVENT_CODES[type]).int(STATE_CONNECTED).string(path));
  }

  #send(...writers: JuteWriter[]): void {
    const parts = writers.map((writer) => writer.finish());
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    this.#enqueue(Buffer.concat([new JuteWriter().int(length).finish(), ...parts]));
  }

  #enqueue(bytes: Buffer): void {
    this.#output.push({ zxid: this.#owner.store.zxid, bytes });
    this.#outputBytes += bytes.length;
  }

  #flush(): void {
    if (this.#state === 'closed') return;
    const storedZxid = this.#owner.storedZxid();
    const firstHeld = this.#output.findIndex(({ zxid }) => zxid > storedZxid);
    const ready = this.#output.splice(0, firstHeld < 0 ? Infinity : firstHeld);
    const bytes = Buffer.concat(ready.map((output) => output.bytes));
    this.#outputBytes -= bytes.length;
    if (bytes.length > 0 && !this.#socket.write([bytes])) this.#isCongested = true;
    if (this.#state !== 'finishing' || this.#output.length > 0) return;
    this.#detach();
    this.#socket.close();
  }

  /** Requests stay in the kernel while their replies would only pile up here. */
  #pace(): void {
    if (this.#state === 'closed' || this.#isPaused !== this.#takesRequests) return;
    this.#isPaused = !this.#isPaused;
    if (this.#isPaused) this.#socket.pause();
    else this.#socket.resume();
  }
}
