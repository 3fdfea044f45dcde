/** The moments at which a fault does most harm, known by what a broker logs as they begin. */
export const MOMENTS: Readonly<Record<string, RegExp>> = {
  'a failover': /^Evicted broker|^Broker \d+ of epoch \d+ is gone|^Elected leaders/,
  'a takeover': /^Taking over/,
  'a registration': /^Registered as broker|has joined at epoch/,
  'a lapse of a session': /session has (lapsed|outlasted)|^A lease on/,
  'a shutdown': /^Shutting down|is shutting down$|^Controlled shutdown moved/,
  'a reassignment': /^Changing the reassignment/,
  'a move': /^Mov(ing|ed) /,
  'a truncation': /^Truncating|starting over/,
  'an ISR change': /^The ISR of/,
  "a topic's creation or deletion": /^(Creating|Deleting|Growing) topic/,
  'a resizing of the pool': /^Resizing fetcher/,
};

/** Known by what the client logs. */
export const END_OF_TRANSACTION: [name: string, sign: RegExp] = [
  'the end of a transaction',
  /^Ending transaction/,
];
