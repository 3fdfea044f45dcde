export interface AwaitedBrokers {
  readonly brokerIds: readonly number[];
  /** Whether they hold all that is committed. If not, their logs must be compared before one of them can lead. */
  readonly areEligible: boolean;
}

/** Whose return can give a partition a leader without the loss of committed records. */
export function awaitedBrokers(
  state: Readonly<Record<'isr' | 'eligibleLeaders' | 'lastKnownMembers', readonly number[]>>,
  liveIds: ReadonlySet<number>,
): AwaitedBrokers {
  const eligibleIds = [...state.isr, ...state.eligibleLeaders];
  const areEligible = eligibleIds.length > 0;
  const brokerIds = areEligible ? eligibleIds : state.lastKnownMembers.filter((id) => !liveIds.has(id));
  return { brokerIds: brokerIds.sort((left, right) => left - right), areEligible };
}
