import type { TransactionalProducer } from './transaction.ts';

/** Clients choose the names, so the bound is on their length. It holds about 50,000 usual ones. */
export const MAX_REMEMBERED_CHARACTERS = 4_000_000;

/**
 * Tells the late requests of version 1 of the protocol, in which nothing else shows that a request was meant for an
 * earlier transaction. A client that gives up on a request does so by replacing its connection.
 *
 * A healthy producer holds several connections to a broker, but sends each kind of request on one of them. So each
 * lane, which is an API and for a write its partition or group, is judged by itself.
 */
export class ProducerConnections {
  lateCount = 0;
  /** The newest connection of each producer's lane, with the lane that has been idle for longest first. */
  readonly #serials = new Map<string, number>();
  #characterCount = 0;

  /** False if the producer has used a newer connection for this lane. Serials rise as connections are accepted. */
  admit(producer: TransactionalProducer, lane: string, connectionSerial: number): boolean {
    // With the transactional id, which ACLs guard, so that nobody can speak for another's producer. It comes last
    // since V8 hashes a very long string by its length alone, and then compares it with each of the others.
    const key = JSON.stringify([producer.producerId, producer.producerEpoch, lane, producer.transactionalId]);
    if (connectionSerial < (this.#serials.get(key) ?? connectionSerial)) {
      this.lateCount += 1;
      return false;
    }
    if (!this.#serials.delete(key)) this.#makeRoom(key.length);
    this.#serials.set(key, connectionSerial);
    return true;
  }

  #makeRoom(characterCount: number): void {
    this.#characterCount += characterCount;
    for (const idlest of this.#serials.keys()) {
      if (this.#characterCount <= MAX_REMEMBERED_CHARACTERS) return;
      this.#serials.delete(idlest);
      this.#characterCount -= idlest.length;
    }
  }
}
