// The pipeline's quota stage. As in Kafka (KIP-219), a client over its quota is answered at once and told how long to
// wait, and its connection is muted for that long.
import {
  type Api,
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  ErrorCode,
  FetchApi,
  KafkaError,
  MetadataApi,
  ProduceApi,
  type RequestOf,
  type ResponseInput,
  SaslAuthenticateApi,
  SaslHandshakeApi,
  ShareFetchApi,
} from '@odradek/protocol';
import type { ChargeMutations, Reply } from '../apis/handler.ts';
import { type Exchange, mute, responseBytes, type Stage, throttled, whenReady } from '../server/pipeline.ts';
import type { Account } from './client-quotas.ts';
import type { Windows } from './meters.ts';
import type { ClientQuotaKey } from './quota-table.ts';

/** One percent of a thread is this much of each second. */
const MS_PER_PERCENT = 10;
/** From these versions on, a client understands THROTTLING_QUOTA_EXCEEDED. Older ones are served, and then muted. */
const FIRST_STRICT_VERSIONS = new Map<Api, number>([
  [CreateTopicsApi, 6],
  [CreatePartitionsApi, 3],
  [DeleteTopicsApi, 5],
  [MetadataApi, 0],
]);

/** What one request has run up. The longest delay counts, as the client rests for all its quotas at once. */
class Bill {
  delayMs = 0;
  cause: Account | undefined;
  /** Its delay is read with the answer, once refused changes are refunded. */
  overdrawn: Account | undefined;

  add(account: Account | undefined, delayMs = 0): void {
    if (delayMs <= this.delayMs) return;
    this.delayMs = delayMs;
    this.cause = account;
  }
}

export const throttle: Stage = (exchange, next) => {
  const { broker, connection, handler, clientId } = exchange;
  const { api } = handler;
  const isLogin = api === SaslHandshakeApi || api === SaslAuthenticateApi;
  if (isLogin || connection.sasl?.isAuthenticated === false) return next(exchange);
  const user = connection.principal.slice('User:'.length);
  const accountOf = (key: ClientQuotaKey): Account | undefined =>
    broker.quotas.accountOf(key, user, clientId ?? '');
  const { windows } = broker.quotas;
  const bill = new Bill();

  const produced = api === ProduceApi ? accountOf('producer_byte_rate') : undefined;
  const fetched = api === FetchApi ? accountOf('consumer_byte_rate') : undefined;
  const acquired = api === ShareFetchApi ? accountOf('consumer_byte_rate') : undefined;
  const mutated = FIRST_STRICT_VERSIONS.has(api) ? accountOf('controller_mutation_rate') : undefined;
  bill.add(produced, produced?.charge(exchange.requestBytes));
  const outcome = next({
    ...exchange,
    ...(fetched && { request: withinBurst(exchange.request as FetchRequest, fetched, windows) }),
    ...(mutated && { chargeMutations: mutationCharger(exchange, mutated, bill) }),
  });

  // The time until the handler gives the thread back. Its waits cost the broker nothing.
  const timed = accountOf('request_percentage');
  const busyMs = broker.platform.clock.monotonicMs() - exchange.startedAtMs;
  // One stall of the process must not cost a client more than a window.
  if (timed) bill.add(timed, Math.min(timed.charge(busyMs / MS_PER_PERCENT), windows.sizeMs));
  // The requests behind a pipelined one would start before it is answered.
  if (bill.delayMs > 0 && handler.isPipelined) mute(exchange, bill.delayMs);

  return whenReady(outcome, (whole) => {
    const reply = fetched ? chargeFetch(exchange, whole, fetched, bill) : whole;
    // Acquired records are sent in any case: withheld, they would stay locked.
    bill.add(acquired, acquired?.charge(responseBytes(exchange, reply)));
    bill.add(bill.overdrawn, bill.overdrawn?.delayMs);
    if (!bill.cause) return reply;
    bill.cause.throttleTimeMs += bill.delayMs;
    return throttled(exchange, reply, bill.delayMs);
  });
};

type FetchRequest = RequestOf<typeof FetchApi>;

/** A larger answer would be over the quota even for a client that has been idle. */
function withinBurst(
  request: FetchRequest,
  { perSecond }: Account,
  { count, sizeMs }: Windows,
): FetchRequest {
  const maxBytes = Math.min(request.maxBytes, Math.floor((perSecond * (count - 1) * sizeMs) / 1000));
  return { ...request, maxBytes, minBytes: Math.min(request.minBytes, maxBytes) };
}

/** Records that would exceed the quota are withheld and not charged, and the client asks again after its delay. */
function chargeFetch(exchange: Exchange, reply: Reply<Api>, account: Account, bill: Bill): Reply<Api> {
  const { count, sizeMs } = exchange.broker.quotas.windows;
  const bytes = responseBytes(exchange, reply);
  // A batch that exceeds the quota by itself is sent, where Kafka would withhold it for ever.
  const isOnlyChance = bytes >= (account.perSecond * count * sizeMs) / 1000 && account.delayMs === 0;
  const delayMs = account.charge(bytes);
  bill.add(account, delayMs);
  if (delayMs === 0 || isOnlyChance || typeof reply === 'symbol') return reply;
  account.charge(-bytes);
  const { responses = [], ...rest } = reply as ResponseInput<typeof FetchApi>;
  // The rest of a partition's news stays, since the fetch session takes it as told.
  return {
    ...rest,
    responses: responses.map(({ partitions = [], ...topic }) => ({
      ...topic,
      partitions: partitions.map((partition) => ({ ...partition, records: Buffer.alloc(0) })),
    })),
  };
}

function mutationCharger({ handler, apiVersion }: Exchange, account: Account, bill: Bill): ChargeMutations {
  const isStrict = apiVersion >= (FIRST_STRICT_VERSIONS.get(handler.api) ?? 0);
  return (partitionCount) => {
    if (isStrict && account.delayMs > 0) {
      // A topic that is not created on first use is just missing. Its client's other topics must not wait for it.
      if (handler.api !== MetadataApi) bill.overdrawn = account;
      throw new KafkaError(ErrorCode.THROTTLING_QUOTA_EXCEEDED, 'The throttling quota has been exceeded.');
    }
    // The controller has yet to refuse a count that makes no sense.
    const cost = Math.max(partitionCount, 0);
    if (account.charge(cost) > 0 && !isStrict) bill.overdrawn = account;
    return () => account.charge(-cost);
  };
}
