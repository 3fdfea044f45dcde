/** Enough to hide the round trips, and too few for a request to time out behind the others. */
export const MAX_IN_FLIGHT = 50;

/** Asks about many items at once. The results, and the error that is thrown, are those of asking in turn. */
export async function mapInFlight<Item, Result>(
  items: readonly Item[],
  ask: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += MAX_IN_FLIGHT) {
    const asked = items.slice(start, start + MAX_IN_FLIGHT).map((item) => ask(item));
    for (const outcome of await Promise.allSettled(asked)) {
      if (outcome.status === 'rejected') throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}
