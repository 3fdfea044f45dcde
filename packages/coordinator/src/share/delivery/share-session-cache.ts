import type { PartitionId } from '@odradek/metadata';
import { ErrorCode, KafkaError, ShareSessionEpoch } from '@odradek/protocol';
import { type SessionContext, type ShareClient, ShareSession } from './share-session.ts';

/** In all sessions together. A session may name partitions that do not exist, so nothing else bounds them. */
export const MAX_SESSION_PARTITIONS = 200_000;
const MAX_EPOCH = 2 ** 31 - 1;

export interface Member {
  readonly groupId: string;
  readonly memberId: string;
}

/** A broker's share sessions. Each ends with the connection that opened it, and none is ever evicted. */
export class ShareSessionCache {
  readonly #context: SessionContext;
  readonly #maxSessions: number;
  readonly #sessions = new Map<string, { session: ShareSession; stopListening: () => void }>();
  #partitionCount = 0;

  constructor(context: SessionContext, maxSessions: number) {
    this.#context = context;
    this.#maxSessions = maxSessions;
  }

  get size(): number {
    return this.#sessions.size;
  }

  /** It replaces the member's session, whose records stay acquired. Throws SHARE_SESSION_LIMIT_REACHED. */
  open(member: Member, partitions: readonly PartitionId[], { connection }: ShareClient): ShareSession {
    const replaced = this.#sessions.get(keyOf(member))?.session;
    if (replaced) this.#remove(replaced);
    if (this.size >= this.#maxSessions) throw new KafkaError(ErrorCode.SHARE_SESSION_LIMIT_REACHED);
    if (connection.isClosed) throw new KafkaError(ErrorCode.SHARE_SESSION_NOT_FOUND);
    const session = new ShareSession(this.#context, member.groupId, member.memberId);
    this.update(session, partitions, []);
    const stopListening = connection.onClose(() => void this.end(session));
    this.#sessions.set(keyOf(member), { session, stopListening });
    return session;
  }

  /** Takes the session on to its next epoch. Throws KafkaError. */
  advance(member: Member, epoch: number): ShareSession {
    const session = this.#sessions.get(keyOf(member))?.session;
    if (!session) throw new KafkaError(ErrorCode.SHARE_SESSION_NOT_FOUND);
    if (epoch === ShareSessionEpoch.FINAL) return session;
    if (epoch !== session.epoch) throw new KafkaError(ErrorCode.INVALID_SHARE_SESSION_EPOCH);
    session.epoch = epoch === MAX_EPOCH ? 1 : epoch + 1;
    return session;
  }

  /** Throws SHARE_SESSION_LIMIT_REACHED. */
  update(session: ShareSession, added: readonly PartitionId[], forgotten: readonly PartitionId[]): void {
    const { size } = session;
    if (this.#partitionCount + added.filter((id) => !session.has(id)).length > MAX_SESSION_PARTITIONS)
      throw new KafkaError(ErrorCode.SHARE_SESSION_LIMIT_REACHED);
    session.update(added, forgotten);
    this.#partitionCount += session.size - size;
  }

  /** Resolves when the release of its records is stored, or has failed to be. */
  async end(session: ShareSession): Promise<void> {
    const releasing = session.release();
    this.#remove(session);
    await releasing;
  }

  close(): void {
    for (const { session } of this.#sessions.values()) this.#remove(session);
  }

  #remove(session: ShareSession): void {
    const key = keyOf(session);
    this.#sessions.get(key)?.stopListening();
    this.#sessions.delete(key);
    this.#partitionCount -= session.size;
    session.close();
  }
}

function keyOf({ groupId, memberId }: Member): string {
  return `${memberId.length}:${memberId}${groupId}`;
}
