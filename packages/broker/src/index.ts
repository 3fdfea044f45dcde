export { ANONYMOUS, CLOSE_CONNECTION, NO_RESPONSE, type Reply } from './apis/handler.ts';
export { HANDLERS } from './apis/index.ts';
export { NAME_KINDS, OPEN_TO_ALL, type Rule } from './authorization/rules.ts';
export type * from './broker-state.ts';
export type { Broker } from './broker.ts';
export { BROKER_KEYS, OWN_KEYS } from './config/broker-keys.ts';
export { INERT_KEYS } from './config/inert-keys.ts';
export { parseOverrides, parsePropertiesFile } from './config/sources.ts';
export {
  httpAddressOf,
  isLoopback,
  isWildcard,
  parseListeners,
  parseProtocolMap,
  toBind,
} from './config/listeners.ts';
export { logDirectoriesOf, refuseUnsupportedKeys } from './config/static-config.ts';
export { TOPIC_KEYS } from './config/topic-keys.ts';
export { groupOf, IGNORED_KEYS, REFUSED_KEYS } from './config/unsupported-keys.ts';
export { splitList } from './config/value-types.ts';
export { openBroker } from './open-broker.ts';
export { startControlThread } from './process/control-thread.ts';
export { startFetcherThread } from './process/fetcher-thread.ts';
export { isThisMachine } from './process/own-hosts.ts';
export { runBrokerProcess } from './process/run-broker.ts';
export { START_OVER_COMMAND } from './readiness/lost-partitions.ts';
export { serveLocalFrame, serveLocalRequest } from './server/local-request.ts';
export * from './server/pipeline.ts';
export type { RefusedRequest } from './server/refusals.ts';
