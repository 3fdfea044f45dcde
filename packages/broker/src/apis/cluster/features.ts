/**
 * Kafka's features that the broker has, with their levels. In Kafka an operator raises a level once every broker
 * can serve it. Here all brokers run one release, so each level is final from the start.
 */
export const FEATURE_LEVELS: ReadonlyMap<string, number> = new Map([
  ['eligible.leader.replicas.version', 1],
  ['group.version', 1],
  ['share.version', 2],
  ['streams.version', 1],
  ['transaction.version', 2],
]);

/** A client believes only a higher epoch than it has seen, so it must rise when a release raises a level. */
export const FEATURES_EPOCH = [...FEATURE_LEVELS.values()].reduce((sum, level) => sum + level, 0);
